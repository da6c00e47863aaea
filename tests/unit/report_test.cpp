#include <gtest/gtest.h>

#include "analysis/notes.hpp"
#include "analysis/rules/evidence.hpp"
#include "base/names.hpp"
#include "program.hpp"
#include "report/json.hpp"
#include "report/page.hpp"
#include "report/terminal.hpp"

namespace kerntime::test {
namespace {

Results wrong_timer(Observed observed = {}) {
  Program p(observed);
  p.read_clock("auto start = now();");
  p.launch();
  p.read_clock("report(now() - start);");
  return p.results();
}

TEST(Terminal, AFindingReadsLikeACompilers) {
  const Results results = wrong_timer();
  const std::string line = std::to_string(results.findings.at(0).place.stack.at(0).line);
  const std::string text = to_text(results, false);
  EXPECT_TRUE(text.starts_with("program.cu:" + line + ": error: ")) << text;
  EXPECT_TRUE(contains(text, " [timer-misses-gpu-work]\n")) << text;
  EXPECT_TRUE(contains(text, line + " | report(now() - start);\n")) << text;
  EXPECT_TRUE(contains(text, "\n  fix: ")) << text;
}

TEST(Terminal, ColourAddsNothingButColour) {
  std::string text = to_text(wrong_timer(), true);
  ASSERT_TRUE(contains(text, "\x1b[1;31merror:\x1b[0m"));
  for (auto at = text.find('\x1b'); at != std::string::npos; at = text.find('\x1b')) {
    text.erase(at, text.find('m', at) - at + 1);
  }
  EXPECT_EQ(text, to_text(wrong_timer(), false));
}

TEST(Terminal, ControlCharactersInARecordingAreNotPrinted) {
  for (const char* control : {"\x1b", "\r", "\x7f", "\xc2\x9b"}) {
    Results results = wrong_timer();
    results.findings.at(0).place.stack.at(0).text += control;
    results.kernels.at(0).name += control;
    results.notes.push_back({NoteKind::file_passed_over, {control}});
    EXPECT_FALSE(contains(to_text(results, false), control)) << testing::PrintToString(std::string(control));
  }
}

TEST(Terminal, OnlyACompleteCheckFindsNoProblems) {
  for (const bool gpu_times : {true, false}) {
    Program p({.gpu_times = gpu_times});
    p.launch();
    p.wait();
    EXPECT_EQ(contains(to_text(p.results(), false), "no problems found"), gpu_times);
  }
}

TEST(Page, ANumberStaysWithTheWordThatExplainsIt) {
  for (const std::string pair : {"line 19", "8.0 µs"}) {
    int wrapped = 0;
    for (std::size_t before = 1; before < 200; ++before) {
      Page page(false);
      page.paragraph(std::string(before, 'x') + " " + pair + " and more", 2);
      EXPECT_TRUE(contains(page.text(), pair)) << page.text();
      wrapped += contains(page.text(), "\n  " + pair) ? 1 : 0;
    }
    EXPECT_GT(wrapped, 0);
  }
}

TEST(Findings, AreRankedByCost) {
  Program p;
  p.launch();
  p.wait();
  p.launch();
  p.wait();
  p.read_clock("auto start = now();");
  p.launch({.takes = 50ms});
  p.read_clock("report(now() - start);");
  const Results results = p.results();
  ASSERT_EQ(results.findings.size(), 2U);
  EXPECT_EQ(results.findings[0].rule->name, "timer-misses-gpu-work");
  EXPECT_EQ(results.findings[1].rule->name, "redundant-sync");
}

TEST(Json, HasTheContractsFields) {
  const std::string json = to_json(wrong_timer());
  for (const char* field :
       {R"("schema": 1,)", R"("kernels": 1,)", R"("kernel_ns": 1000000,)", R"("copies": 0,)", R"("syncs": 0,)",
        R"("rule": "timer-misses-gpu-work")", R"("severity": "error")", R"("confidence": "certain")",
        R"("file": "/home/user/program.cu")", R"("function": "main")", R"("count": 1,)", R"("stack": [)",
        R"("kernels": [)", R"("timers": [)", R"("waits": [)", R"("notes": [)", R"("message": ")", R"("fix": ")"}) {
    EXPECT_TRUE(contains(json, field)) << field;
  }
}

TEST(Json, WhatIsUnknownIsNull) {
  const std::string json = to_json(wrong_timer({.lines = false, .gpu_times = false}));
  for (const std::string field :
       {"kernel_ns", "cost_ns", "predicted_gain_ns", "measured_gain_ns", "gpu_ns", "execution_ns", "file", "line"}) {
    EXPECT_TRUE(contains(json, '"' + field + "\": null")) << field;
    EXPECT_FALSE(contains(json, '"' + field + "\": 0")) << field;
  }
}

TEST(Json, SourceThatIsNotUtf8IsReplaced) {
  Results results = wrong_timer();
  results.findings.at(0).place.stack.at(0).text = "// \xb5s\x1b";
  EXPECT_TRUE(contains(to_json(results), "// \uFFFDs\\u001b"));
}

TEST(Terminal, AReportOfAnySizeStaysShortAndKeepsItsError) {
  Results results = wrong_timer();
  Finding warning = results.findings.at(0);
  warning.severity = Severity::warning;
  warning.rule = &rules::HiddenSync::kRule;
  warning.evidence = evidence_of(rules::HiddenSync{
      .work = {.form = CallName::Form::what, .called = {Called::Kind::kernel, std::string(100'000, 'd')}}});
  warning.place.stack.at(0).text = std::string(100'000, 's');
  results.findings.insert(results.findings.begin(), 99, warning);
  results.notes.assign(500, {NoteKind::no_kernels});
  results.notes.push_back({NoteKind::file_passed_over, {"The only one"}});
  results.kernels.at(0).name = std::string(100'000, 'k');
  const std::string text = to_text(results, false);
  EXPECT_LT(text.size(), 90'000U);
  for (const char* part : {"[timer-misses-gpu-work]", "and 70 more", "and 496 more", "The only one.", "99 warnings"})
    EXPECT_TRUE(contains(text, part)) << part;
}

}  // namespace
}  // namespace kerntime::test
