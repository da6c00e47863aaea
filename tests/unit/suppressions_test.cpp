#include "analysis/suppressions.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/analyse.hpp"
#include "base/error.hpp"
#include "program.hpp"

namespace kerntime::test {
namespace {

Finding wait_in_solver(std::string text = "", std::string text_above = "") {
  return {.rule = *std::ranges::find(all_rules(), "redundant-sync", &Rule::name),
          .place = {.stack = {{"/home/user/src/solver.cu", "fluid::step", std::move(text), 41, std::move(text_above)},
                              {"/home/user/src/main.cu", "main", "step();", 7}}}};
}

bool matches(std::string_view entry) {
  return suppresses(parse_suppressions(entry, "ignore.txt").at(0), wait_in_solver());
}

std::string error_for(std::string_view text) {
  try {
    parse_suppressions(text, "ignore.txt");
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Suppressions, CommentsBlankLinesAndWindowsLineEndsAreSkipped) {
  const auto all = parse_suppressions("\xEF\xBB\xBF# why\r\n\r\n  redundant-sync\tsolver.cu:41  # meant\r\n", "f");
  ASSERT_EQ(all.size(), 1U);
  EXPECT_EQ(std::tie(all[0].rule, all[0].place, all[0].line, all[0].source),
            std::tuple("redundant-sync", "solver.cu", 41U, "f:3"));
}

TEST(Suppressions, AnErrorNamesTheFileAndLine) {
  for (const std::string bad : {"redundant-synch a.cu", "redundant-sync", "redundant-sync a.cu:x", "* a.cu:0",
                                "* a.cu:", "* a.cu:-1", "* a.cu:99999999999"}) {
    EXPECT_TRUE(error_for("* fine.cu\n" + bad).starts_with("ignore.txt:2: ")) << bad;
  }
}

TEST(Suppressions, MatchTheHelperThatAFindingIsNotHeadedWith) {
  Finding finding = wait_in_solver();
  finding.place.helpers = {{"/home/user/common/timer.h", "stop", "", 9}};
  EXPECT_TRUE(suppresses(parse_suppressions("* timer.h:9", "ignore.txt").at(0), finding));
}

TEST(Suppressions, MatchByFileLineFunctionPatternOrCaller) {
  for (const char* entry : {"redundant-sync solver.cu", "redundant-sync src/solver.cu:41", "* ./src/solver.cu",
                            "* /home/user/src/solver.cu", "* fluid::step", "* src/*.cu", "* main.cu:7", "* *"}) {
    EXPECT_TRUE(matches(entry)) << entry;
  }
}

TEST(Suppressions, DoNotMatchAnotherRuleLineOrPartOfAName) {
  for (const char* entry : {"hidden-sync solver.cu", "* solver.cu:4", "* solver.cu:7", "* olver.cu", "* fluid::ste"}) {
    EXPECT_FALSE(matches(entry)) << entry;
  }
}

TEST(Suppressions, ACommentCountsOnTheLineOrAloneAboveIt) {
  EXPECT_TRUE(is_suppressed_in_source(wait_in_solver("wait();  // kerntime: ignore redundant-sync")));
  EXPECT_TRUE(is_suppressed_in_source(wait_in_solver("wait();", "  /* kerntime: ignore redundant-sync */")));
  EXPECT_FALSE(is_suppressed_in_source(wait_in_solver("wait();", "other();  // kerntime: ignore redundant-sync")));
}

TEST(Suppressions, ACommentCoversOnlyTheRulesThatItNames) {
  EXPECT_TRUE(is_suppressed_in_source(wait_in_solver("// kerntime: ignore hidden-sync, redundant-sync")));
  EXPECT_FALSE(is_suppressed_in_source(wait_in_solver("// kerntime: ignore hidden-sync")));
}

TEST(Suppressions, ASuppressedFindingIsKeptApartAndAnUnusedEntryIsNoted) {
  Program p;
  p.launch();
  p.wait();
  p.launch();
  p.wait();
  const Recording recording{.processes = {p.trace()}};
  const Results results = analyse({&recording, 1}, parse_suppressions("redundant-sync program.cu\n* gone.cu", "f"));
  EXPECT_TRUE(results.findings.empty());
  EXPECT_EQ(results.suppressed.size(), 1U);
  EXPECT_FALSE(results.predicted_gain);
  ASSERT_EQ(results.notes.size(), 1U);
  EXPECT_TRUE(sentence_of(results.notes.front(), results).starts_with("f:2 "));
}

}  // namespace
}  // namespace kerntime::test
