#include "experiments/output_comparison.hpp"

#include <gtest/gtest.h>

#include <sstream>

#include "program.hpp"

namespace kerntime::test {
namespace {

using Runs = std::vector<Outcome>;

Runs printing(std::initializer_list<const char*> outputs) {
  Runs runs;
  for (const std::string output : outputs) {
    const Printed open = [output] { return std::make_unique<std::istringstream>(output); };
    runs.push_back({.status = 0, .output = std::make_shared<Printed>(open)});
  }
  return runs;
}

Runs always(const char* output) { return printing({output, output, output}); }

Runs writing(std::initializer_list<std::uint64_t> digests) {
  Runs runs;
  for (const std::uint64_t digest : digests) runs.push_back({.status = 0, .digests = {{"the file out", digest}}});
  return runs;
}

std::optional<bool> same(const Runs& plain, const Runs& fixed) { return compare_outcomes(plain, fixed).same; }

TEST(CompareOutcomes, EqualOutputIsTheSame) { EXPECT_EQ(same(always("sum 42\n"), always("sum 42\n")), true); }

TEST(CompareOutcomes, TheLargestChangeIsOfAPrintedNumberOrOfASampleButNeverOfATime) {
  Runs plain = always("took 10 ms, sum=200.0\n");
  Runs fixed = always("took 5 ms, sum=199.0\n");
  EXPECT_EQ(compare_outcomes(plain, fixed).largest_change, 0.005);
  plain.front().samples["copy"] = {0, -4};
  fixed.front().samples["copy"] = {1, -4};
  EXPECT_EQ(compare_outcomes(plain, fixed).largest_change, 0.25);
  EXPECT_EQ(compare_outcomes(always("ok\n"), always("ok\n")).largest_change, std::nullopt);
}

TEST(CompareOutcomes, OneChangedWordInOneRunIsADifferenceAndIsQuoted) {
  const Comparison result = compare_outcomes(always("sum 42\n"), printing({"sum 42\n", "sum 41\n", "sum 42\n"}));
  EXPECT_EQ(result.same, false);
  EXPECT_NE(result.difference->now.find("sum 41"), std::string::npos);
}

TEST(CompareOutcomes, AnExtraLineIsADifference) { EXPECT_EQ(same(always("ok\n"), always("ok\nmismatch\n")), false); }

TEST(CompareOutcomes, AWordThatVariesInPlainRunsIsSetAsideButNotItsNeighbours) {
  const Runs plain = printing({"pid 1 sum 42\n", "pid 2 sum 42\n"});
  EXPECT_EQ(same(plain, always("pid 3 sum 42\n")), true);
  EXPECT_EQ(same(plain, always("pid 3 sum 41\n")), false);
}

TEST(CompareOutcomes, AStableLastLineIsComparedAfterAVaryingNumberOfLines) {
  const Runs plain = printing({"tick\nsum 42\n", "tick\ntick\nsum 42\n"});
  EXPECT_EQ(same(plain, always("tick\nsum 41\n")), false);
}

TEST(CompareOutcomes, AResultThatIsMissingAfterAVaryingNumberOfLinesIsADifference) {
  EXPECT_EQ(same(printing({"tick\nsum 42\n", "tick\ntick\nsum 42\n"}), always("")), false);
}

TEST(CompareOutcomes, ATimeMayChangeAndIsShownBeforeAndAfter) {
  const Comparison result = compare_outcomes(always("sum 42\nkernel: 2 ms\n"), always("sum 42\nkernel: 900 us\n"));
  EXPECT_EQ(result.same, true);
  ASSERT_EQ(result.timing_lines.size(), 1U);
  EXPECT_EQ(result.timing_lines.front().before, "kernel: 2 ms");
  EXPECT_EQ(result.timing_lines.front().after, "kernel: 900 us");
}

TEST(CompareOutcomes, AResultBesideATimeStillCounts) {
  EXPECT_EQ(same(always("sum 42 in 2 ms\n"), always("sum 41 in 1 ms\n")), false);
}

TEST(CompareOutcomes, AVeryLongLineStaysInStepAfterATimeOfAnotherWidth) {
  std::string numbers;
  for (int number = 0; number < 50'000; ++number) numbers += std::to_string(number) + " ";
  const Runs plain = always(("took 1 ms " + numbers + "7").c_str());
  EXPECT_EQ(same(plain, always(("took 1000 ms " + numbers + "7").c_str())), true);
  EXPECT_EQ(same(plain, always(("took 1000 ms " + numbers + "8").c_str())), false);
}

TEST(CompareOutcomes, IsUnknownWhenNothingStableIsLeft) {
  EXPECT_EQ(same(always(""), always("")), std::nullopt);
  EXPECT_EQ(same(printing({"took 1 ms\n", "took 2 ms\n"}), always("took 3 ms\n")), std::nullopt);
  EXPECT_EQ(same(writing({1, 2}), writing({3, 4})), std::nullopt);
}

TEST(CompareOutcomes, AnotherStatusOrATimeOutIsADifference) {
  for (const std::optional<int> status : {std::optional(1), std::optional<int>()}) {
    Runs fixed = always("ok\n");
    fixed.back().status = status;
    EXPECT_EQ(same(always("ok\n"), fixed), false);
  }
}

TEST(CompareOutcomes, AFileThatChangesAppearsOrGoesMissingIsADifference) {
  EXPECT_EQ(same(writing({1, 1}), writing({1, 1})), true);
  EXPECT_EQ(same(writing({1, 1}), writing({1, 2})), false);
  EXPECT_EQ(same(writing({1, 1}), always("")), false);
  EXPECT_EQ(same(always(""), writing({1, 1})), false);
}

}  // namespace
}  // namespace kerntime::test
