#include "source/redaction.hpp"

#include <gtest/gtest.h>

#include "base/suppression_comment.hpp"

namespace kerntime::source {
namespace {

std::string redacted(Grammar grammar, std::string_view text) {
  const std::string lines = without_strings(grammar, text);
  return lines.substr(0, lines.find_last_not_of(" \n") + 1);
}

TEST(Redaction, LeavesNothingOfAPythonStringOrComment) {
  EXPECT_EQ(redacted(Grammar::python, "q(1)  # secret"), "q(1)");
  EXPECT_EQ(redacted(Grammar::python, R"py(q(f"{q("secret")}", 'it\'s', r"\\", b"x"))py"),
            R"(q("...", "...", "...", "..."))");
  EXPECT_EQ(redacted(Grammar::python, "\xEF\xBB\xBFs = \"\"\"a\r\nsecret\"\"\" + q()"), "s = \"...\"\n\"...\" + q()");
  EXPECT_EQ(redacted(Grammar::python, "q()  # kerntime: ignore gpu-starved"), "q()  # kerntime: ignore gpu-starved");
}

TEST(Redaction, LeavesNothingOfACppStringOrComment) {
  EXPECT_EQ(redacted(Grammar::cpp, R"cpp(int a = f(R"(a"secret)", 1'000, '"', "secret");  // secret)cpp"),
            R"(int a = f("...", 1'000, "...", "...");)");
  EXPECT_EQ(redacted(Grammar::cpp, "/* a\nsecret */ int a;\n#define KEY \"secret\""), "\n int a;\n#define KEY");
}

TEST(Redaction, LeavesNothingOfWhatItCannotParse) {
  for (const Grammar grammar : {Grammar::python, Grammar::cpp})
    EXPECT_EQ(redacted(grammar, "call log_in('a secret, ) ! secret").find("secret"), std::string::npos);
}

TEST(SuppressionComment, IsFoundAsPeopleSpaceIt) {
  for (const char* line : {"f(); // kerntime: ignore a", "# kerntime:ignore a", "kerntime: x # kerntime:\t ignore a"})
    EXPECT_EQ(suppressed_rules(line), " a") << line;
  for (const char* line : {"kerntime:", "kerntime::ignore a", "ignore a"})
    EXPECT_EQ(suppressed_rules(line), "") << line;
}

}  // namespace
}  // namespace kerntime::source
