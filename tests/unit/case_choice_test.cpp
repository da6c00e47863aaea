#include "analysis/cases/case_choice.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/pattern.hpp"

namespace kerntime::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> chosen(const std::vector<std::string>& signatures, const std::string& pattern) {
  std::vector<KernelCase> cases(signatures.size());
  for (std::size_t i = 0; i < cases.size(); ++i) cases[i].signature = signatures[i];
  std::vector<std::string> found;
  for (const KernelCase& each : matching(cases, pattern)) found.push_back(each.signature);
  return found;
}

TEST(KernelPattern, MatchesAnywhereUnlessItIsAnchored) {
  const std::vector<std::string> all = {"add(int*)", "fused_add(float*)", "scale(float*)"};
  EXPECT_THAT(chosen(all, "add"), ElementsAre(all[0], all[1]));
  EXPECT_THAT(chosen(all, "^add"), ElementsAre(all[0]));
  EXPECT_THAT(chosen(all, R"(\badd|cale)"), ElementsAre(all[0], all[2]));
  EXPECT_THAT(chosen(all, R"(int\*\)$)"), ElementsAre(all[0]));
  EXPECT_THAT(chosen(all, "^(?!.*add)"), ElementsAre(all[2]));
}

TEST(KernelPattern, SearchesAVeryLongSignature) {
  const std::string huge = "void kernel<" + std::string(200'000, 'a') + "gemm>()";
  EXPECT_EQ(chosen({huge, "conv()"}, ".*gemm").at(0).size(), huge.size());
  EXPECT_THAT(chosen({huge, "conv()"}, "(a*)*conv"), ElementsAre("conv()"));
}

TEST(KernelPattern, IsRefusedWithItsFault) {
  EXPECT_THAT([] { check_pattern("a)(b", "--kernel"); },
              ThrowsMessage<Error>(HasSubstr("--kernel a)(b is not a regular expression")));
  EXPECT_THAT([] { check_pattern(R"((a)\1)", "--range"); }, ThrowsMessage<Error>(HasSubstr("back reference")));
}

}  // namespace
}  // namespace kerntime::test
