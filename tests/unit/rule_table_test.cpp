#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "analysis/notes.hpp"
#include "base/names.hpp"
#include "program.hpp"

namespace kerntime::test {
namespace {

TEST(Rules, TheManualsTableIsWhatTheySayOfThemselves) {
  std::string expected;
  for (const Rule* rule : all_rules()) {
    expected +=
        fmt::format("| {}{} | {} | {} | {} |\n", rule->name, rule->needs.overlaps({Sight::gpu_times}) ? " †" : "",
                    name_of(rule->severity), rule->meaning, rule->line);
  }
  std::ifstream page(KERNTIME_RULES_PAGE);
  std::string line;
  while (std::getline(page, line) && !line.starts_with("|---")) continue;
  std::string table;
  while (std::getline(page, line) && !line.empty()) table += line + "\n";
  std::erase(table, '`');
  EXPECT_EQ(table, expected);
}

TEST(Rules, EachHasANameOfItsOwnAndHelp) {
  std::set<std::string_view> names;
  for (const Rule* rule : all_rules()) {
    EXPECT_TRUE(names.insert(rule->name).second) << rule->name;
    EXPECT_FALSE(rule->title.empty() || rule->help.empty()) << rule->name;
  }
}

TEST(Rules, ThoseThatLackWhatTheyNeedAreNamedInANote) {
  Program p({.gpu_times = false});
  p.launch();
  p.wait();
  const Results results = p.results();
  const auto note = std::ranges::find(results.notes, NoteKind::gpu_records_absent, &RunNote::kind);
  ASSERT_NE(note, results.notes.end());
  for (const Rule* rule : all_rules())
    EXPECT_EQ(contains(sentence_of(*note, results), rule->name), rule->needs.overlaps({Sight::gpu_times}))
        << rule->name;
}

}  // namespace
}  // namespace kerntime::test
