#include "analysis/changes/run_changes.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "analysis/changes/line_pairing.hpp"
#include "analysis/notes.hpp"
#include "program.hpp"
#include "report/changes/changes.hpp"

namespace kerntime::test {
namespace {

using measure::Verdict;
using testing::HasSubstr;

ComparedRun run_of(Trace trace) {
  const Recording recording{.processes = {std::move(trace)}};
  return analyse_for_comparison("run.kt", {&recording, 1});
}

ComparedRun loop_of(int steps, const std::function<void(Program&, int step)>& body) {
  Program p;
  for (int step = 0; step <= steps; ++step) body(p, step);
  return run_of(p.trace());
}

Time times(Time time, double factor) { return std::chrono::round<Time>(time * factor); }

RunChanges compared(const ComparedRun& a, const ComparedRun& b) { return changes_between(a, b, 0.01); }

// A step with three kernels, a wait, and host work after it.
struct Training {
  Time forward = 3ms, backward = 6ms, update = 1ms, host = 200us;
  Time hidden{};  // host work beside the kernels
  Line first_line = 10;

  void step(Program& p, double gpu_speed = 1, double host_speed = 1) const {
    Line line = first_line;
    for (const auto& [text, takes] :
         {std::pair("forward();", forward), {"backward();", backward}, {"update();", update}}) {
      p.code(text, line);
      p.launch({.takes = times(takes, gpu_speed), .call_takes = times(5us, host_speed)}, line++);
    }
    p.work(times(hidden, host_speed));
    p.code("wait();", line);
    p.wait(line);
    p.work(times(host, host_speed));
  }

  [[nodiscard]] ComparedRun run(int steps = 40) const {
    return loop_of(steps, [&](Program& p, int) { step(p); });
  }

  // Each run has its own speeds. They wander from step to step, and one step in fifty is held up.
  [[nodiscard]] std::vector<ComparedRun> noisy_runs(std::size_t count, std::mt19937& random) const {
    std::normal_distribution<double> normal;
    std::vector<ComparedRun> runs(count);
    for (ComparedRun& each : runs) {
      const double gpu_luck = 0.003 * normal(random);
      const double host_luck = 0.15 * normal(random);
      double gpu_drift = 0;
      double host_drift = 0;
      each = loop_of(200, [&](Program& p, int) {
        gpu_drift = 0.8 * gpu_drift + 0.6 * 0.005 * normal(random);
        host_drift = 0.8 * host_drift + 0.6 * 0.1 * normal(random);
        step(p, std::exp(gpu_luck + gpu_drift), std::exp(host_luck + host_drift));
        if (random() % 50 == 0) p.work(10ms);
      });
    }
    return runs;
  }
};

double share_of_pairs(const std::vector<ComparedRun>& a, const std::vector<ComparedRun>& b,
                      const std::function<bool(const RunChanges&)>& holds) {
  constexpr std::size_t kPartners = 4;
  double count = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 1; j <= kPartners; ++j) count += holds(compared(a[i], b[(i + j) % b.size()])) ? 1 : 0;
  }
  return count / static_cast<double>(a.size() * kPartners);
}

bool claims_a_change(const RunChanges& changes) {
  const auto is_claim = [](const auto& each) {
    return each.verdict == Verdict::slower || each.verdict == Verdict::faster;
  };
  return is_claim(changes.total) || std::ranges::any_of(changes.causes, is_claim) ||
         std::ranges::any_of(changes.lines, is_claim);
}

// The first kernel takes longer by 3% of the step, and its line has moved.
double share_found(Time host) {
  std::mt19937 random(1);
  const Training slower{.forward = 3ms + times(10ms + host, 0.03), .host = host, .first_line = 14};
  const std::vector<ComparedRun> before = Training{.host = host}.noisy_runs(50, random);
  return share_of_pairs(before, slower.noisy_runs(50, random), [](const RunChanges& changes) {
    return changes.total.verdict == Verdict::slower && changes.lines.at(0).verdict == Verdict::slower &&
           changes.lines.at(0).latest().frame.text == "forward();";
  });
}

TEST(ModelledNoise, ThreePercentOfAGpuBoundStepIsFoundWithItsLineNineTimesInTen) {
  const double found = share_found(200us);
  RecordProperty("busy_98", std::to_string(found));
  EXPECT_GE(found, 0.9);
}

TEST(ModelledNoise, MoreHostWorkHidesItMoreOften) {
  for (const auto& [name, host, least] : {std::tuple("busy_95", 500us, 0.6), {"busy_90", 1100us, 0.3}}) {
    const double found = share_found(host);
    RecordProperty(name, std::to_string(found));
    EXPECT_GE(found, least) << name;
  }
}

TEST(ModelledNoise, AtMostOneUnchangedPairInTwentyClaimsAChangeAnywhere) {
  std::mt19937 random(2);
  for (const auto& [name, training] :
       {std::pair("gpu_bound", Training()), {"host_bound", {.host = 30ms}}, {"balanced", {.hidden = 10ms}}}) {
    const std::vector<ComparedRun> runs = training.noisy_runs(50, random);
    const double alarms = share_of_pairs(runs, runs, claims_a_change);
    RecordProperty(name, std::to_string(alarms));
    EXPECT_LE(alarms, 0.05) << name;
  }
}

TEST(RunChanges, AnUnchangedGpuBoundStepIsTheSameHoweverManyThereAre) {
  const RunChanges changes = compared(Training().run(20), Training{.first_line = 11}.run(90));
  EXPECT_EQ(changes.total.verdict, Verdict::same);
  EXPECT_FALSE(claims_a_change(changes));
}

TEST(RunChanges, ASlowerKernelIsNamedByCauseAndLineAndTheOtherWayRoundItIsFaster) {
  const ComparedRun after = Training{.update = 1500us, .first_line = 30}.run();
  const RunChanges changes = compared(Training().run(), after);
  EXPECT_EQ(changes.total.verdict, Verdict::slower);
  EXPECT_EQ(changes.causes.at(0).cost, Cost::kernels);
  EXPECT_EQ(changes.lines.at(0).gpu, 500us);
  EXPECT_THAT(to_text(changes, false), HasSubstr("program.cu:32 (was 12)  update();  slower"));
  EXPECT_EQ(compared(after, Training().run()).total.verdict, Verdict::faster);
  EXPECT_EQ(changes_between(Training().run(), after, 0.1).total.verdict, Verdict::same);
}

TEST(RunChanges, HostWorkMustChangeByMoreThanAHostDoes) {
  const ComparedRun before = Training{.host = 20ms}.run();
  EXPECT_FALSE(claims_a_change(compared(before, Training{.host = 30ms}.run())));
  EXPECT_EQ(compared(before, before).total.verdict, Verdict::unsure);
  const RunChanges changes = compared(before, Training{.host = 50ms}.run());
  EXPECT_EQ(changes.total.verdict, Verdict::slower);
  EXPECT_EQ(changes.causes.at(0).cost, Cost::host);
}

TEST(RunChanges, NewHostWorkIsSlowerButHiddenWorkThatASlowHostExposesIsNot) {
  EXPECT_EQ(compared(Training().run(), Training{.host = 2200us}.run()).total.verdict, Verdict::slower);
  EXPECT_FALSE(claims_a_change(compared(Training{.hidden = 9ms}.run(), Training{.hidden = 12ms}.run())));
}

TEST(RunChanges, WorkInOnlySomeStepsIsNotCalledTheSame) {
  const ComparedRun after = loop_of(40, [](Program& p, int step) {
    Training().step(p);
    if (step % 10 == 5) p.work(20ms);
  });
  const RunChanges changes = compared(Training().run(), after);
  EXPECT_EQ(changes.total.verdict, Verdict::unsure);
  EXPECT_THAT(reason_for(changes), HasSubstr("the mean changed by +19."));
}

TEST(RunChanges, LongAndShortStepsInTurnDoNotFlipTheVerdict) {
  const auto starting_with = [](int first) {
    return loop_of(73, [&](Program& p, int step) { Training{.forward = step % 2 == first ? 3ms : 9ms}.step(p); });
  };
  EXPECT_FALSE(claims_a_change(compared(starting_with(0), starting_with(1))));
}

TEST(RunChanges, ALineOnOneSideOnlyIsListed) {
  const ComparedRun after = loop_of(40, [](Program& p, int) {
    p.code("check();", 10);
    p.launch({}, 10);
    Training{.first_line = 11}.step(p);
  });
  const RunChanges changes = compared(Training().run(), after);
  EXPECT_EQ(changes.total.verdict, Verdict::slower);
  EXPECT_FALSE(changes.lines.at(0).a);
  EXPECT_THAT(to_text(changes, false), HasSubstr("program.cu:10 (only in B)"));
}

TEST(RunChanges, AnOuterLoopIsNotSetAgainstAnInnerOne) {
  const auto epochs = [](int count) {
    return loop_of(count - 1, [](Program& p, int) {
      p.launch({}, 5);
      for (int step = 0; step < 10; ++step) Training().step(p);
    });
  };
  const RunChanges changes = compared(epochs(4), epochs(6));
  EXPECT_EQ(changes.doubt, Doubt::other_level);
  EXPECT_FALSE(claims_a_change(changes));
}

TEST(RunChanges, HalfAsManyStepsOfTwiceTheSizeAreNotSlower) {
  EXPECT_EQ(compared(Training().run(40), Training{6ms, 12ms, 2ms}.run(20)).doubt, Doubt::other_level);
}

TEST(RunChanges, TheLoopsOfTwoPhasesAreNotSetAgainstEachOther) {
  const auto phases = [](int first, int second) {
    Program p;
    for (int step = 0; step < first; ++step) p.launch({.takes = 1ms}, 10);
    for (int step = 0; step < second; ++step) p.launch({.takes = 2ms}, 20);
    return run_of(p.trace());
  };
  EXPECT_EQ(compared(phases(40, 2), phases(2, 40)).doubt, Doubt::other_code);
}

TEST(RunChanges, WithoutStepsTheWholeRunsAreShownAndNothingIsClaimed) {
  const RunChanges changes = compared(Training().run(1), Training().run());
  EXPECT_FALSE(claims_a_change(changes));
  EXPECT_THAT(to_text(changes, false), testing::AllOf(HasSubstr("A has no steps"), HasSubstr("backward();")));
}

TEST(RunChanges, TwoProfilersGiveNoVerdictAndTwoGpusANote) {
  ComparedRun other = Training{.forward = 9ms}.run();
  other.results.summary.devices = {"Other GPU"};
  EXPECT_THAT(to_text(compared(Training().run(), other), false), HasSubstr("A ran on Test GPU and B on Other GPU"));
  other.results.notes.push_back({NoteKind::nsight_trace});
  EXPECT_FALSE(claims_a_change(compared(Training().run(), other)));
}

TEST(RunChanges, SourceTextStaysTextInMarkdown) {
  const ComparedRun after = loop_of(40, [](Program& p, int) {
    p.code("k<<<a|b>>>(*p, `@x`);\x1b", 5);
    p.launch({}, 5);
    Training().step(p);
  });
  EXPECT_THAT(to_markdown(compared(Training().run(), after)),
              HasSubstr(R"(| k\<\<\<a\|b\>\>\>(\*p, \`\@x\`);  | **slower** |)"));
}

// Each file's lines have these texts, from line 1 on. The pairs come as "1:2 2:- -:1".
std::string pairs_of(const SourceFrame& in_a, const std::vector<std::string>& a, const SourceFrame& in_b,
                     const std::vector<std::string>& b) {
  const auto lines = [](SourceFrame frame, const std::vector<std::string>& texts) {
    std::vector<LineTime> all;
    for (const std::string& text : texts) {
      frame.text = text;
      ++frame.line;
      all.push_back({frame});
    }
    return all;
  };
  const std::vector<LineTime> a_lines = lines(in_a, a);
  const std::vector<LineTime> b_lines = lines(in_b, b);
  const auto number = [](const LineTime* line) { return line != nullptr ? std::to_string(line->frame.line) : "-"; };
  std::string text;
  for (const LinePair& pair : pair_lines(a_lines, b_lines))
    text += (text.empty() ? "" : " ") + number(pair.a) + ":" + number(pair.b);
  return text;
}

const SourceFrame kOld{"/old/train.py", "step"}, kNew{"/new/train.py", "step"};

TEST(LinePairing, FollowsTheTextToAnotherNumberFolderAndIndent) {
  EXPECT_EQ(pairs_of(kOld, {"f()", "g()", "g()"}, kNew, {"h()", "  f()", "g()", "g( )"}), "1:2 2:3 3:4 -:1");
}

TEST(LinePairing, FindsAnEditedLineBesideItsNeighbour) {
  EXPECT_EQ(pairs_of(kOld, {"f()", "g(1)"}, kNew, {"h()", "i()", "f()", "g(2)"}), "1:3 2:4 -:1 -:2");
  EXPECT_EQ(pairs_of(kOld, {"g(1)"}, kNew, {"g(2)"}), "1:1");
}

TEST(LinePairing, TellsWhichOfTwoEqualLinesIsNew) {
  EXPECT_EQ(pairs_of(kOld, {"f()", "g()"}, kNew, {"g()", "f()", "g()"}), "1:2 2:3 -:1");
}

TEST(LinePairing, SurvivesANewNameForTheFileOrTheFunctionButNotBoth) {
  EXPECT_EQ(pairs_of(kOld, {"f()"}, {"/old/faster.py", "step"}, {"f()"}), "1:1");
  EXPECT_EQ(pairs_of(kOld, {"f()"}, {"/old/train.py", "one_step"}, {"f()"}), "1:1");
  EXPECT_EQ(pairs_of(kOld, {"f()"}, {"/old/data.py", "load"}, {"f()"}), "1:- -:1");
}

}  // namespace
}  // namespace kerntime::test
