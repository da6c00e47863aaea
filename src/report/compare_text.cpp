#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "report/case_words.hpp"
#include "report/timing_words.hpp"
#include "report/timings_text.hpp"

namespace kerntime {
namespace {

using measure::Verdict;

Rows rows_of(const CompareResults& results) {
  Rows rows = {{"kernel", "verdict", "A", "B", "change", "interval"}};
  for (const Compared& each : results.results) {
    const std::string other = each.a.name() != each.b.name() ? " → " + each.b.name() : "";
    const bool timed = each.a_time > 0;
    rows.push_back({label_of(each.a) + other, std::string(name_of(each.verdict)), time_or_unknown(each.a_time),
                    time_or_unknown(each.b_time), timed ? change_in_words(each.ratio.value) : "?",
                    timed ? interval_in_words(each.ratio) : "?"});
  }
  return rows;
}

std::string summary_of(const CompareResults& results) {
  std::vector<std::string> parts;
  for (const Verdict verdict : {Verdict::slower, Verdict::faster, Verdict::same, Verdict::unsure}) {
    const auto count = std::ranges::count(results.results, verdict, &Compared::verdict);
    if (count != 0) parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  if (parts.empty()) return "Nothing could be paired. To set one kernel against another, give --kernel and --against.";
  return fmt::format("B against A{}, with a threshold of {:g}%: {}.", results.paired ? "" : ", unpaired",
                     results.threshold * 100, fmt::join(parts, ", "));
}

std::vector<std::string> remarks_on(const CompareResults& results) {
  std::vector<std::string> remarks;
  for (const Compared& each : results.results) {
    const std::string& obstacle = each.a.obstacle.empty() ? each.b.obstacle : each.a.obstacle;
    if (each.a_time <= 0) {
      remarks.push_back(label_of(each.a) + " could not be timed on both sides.");
    } else if (!obstacle.empty() && !each.a.is_range()) {
      remarks.push_back(fmt::format("{} was timed in place: {}.", label_of(each.a), obstacle));
    }
  }
  for (const auto& [side, cases] : {std::pair('A', &results.only_in_a), std::pair('B', &results.only_in_b)}) {
    std::vector<std::string> labels(cases->size());
    std::ranges::transform(*cases, labels.begin(), label_of);
    if (!labels.empty()) remarks.push_back(fmt::format("Only in {}: {}.", side, fmt::join(labels, ", ")));
  }
  return remarks;
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (std::string_view("\\`*_[]<>|&~$@").find(c) != std::string_view::npos) safe += '\\';
    safe += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return safe;
}

}  // namespace

std::string to_text(const CompareResults& results, bool colour) {
  Page page(colour);
  page.add("A: " + results.a).end_line();
  page.add("B: " + results.b).end_line();
  page.end_line();
  if (!results.results.empty()) page.table(rows_of(results), 2), page.end_line();
  for (const Compared& each : results.results) {
    if (!each.reasons.empty())
      page.paragraph(fmt::format("{}: {}.", label_of(each.a), fmt::join(each.reasons, "; ")), 0, 2);
  }
  page.add(summary_of(results), Style::bold).end_line();
  return finish(page, remarks_on(results), results.notes);
}

std::string to_markdown(const CompareResults& results) {
  std::string text =
      fmt::format("{}\n\n- A: {}\n- B: {}\n\n", summary_of(results), escaped(results.a), escaped(results.b));
  const Rows rows = rows_of(results);
  for (std::size_t i = 0; i < rows.size() && rows.size() > 1; ++i) {
    const Compared* each = i != 0 ? &results.results[i - 1] : nullptr;
    const bool changed = each != nullptr && (each->verdict == Verdict::slower || each->verdict == Verdict::faster);
    for (std::size_t column = 0; column < rows[i].size(); ++column) {
      text += fmt::format("| {0}{1}{0} ", changed && column == 1 ? "**" : "", escaped(rows[i][column]));
    }
    text += each != nullptr ? fmt::format("| {} |\n", escaped(fmt::format("{}", fmt::join(each->reasons, "; "))))
                            : "| what differs |\n|---|---|--:|--:|--:|--:|---|\n";
  }
  for (const std::string& remark : remarks_on(results)) text += "\n" + escaped(remark) + "\n";
  for (const Note& note : results.notes) text += "\n" + escaped(note.message) + "\n";
  return text;
}

}  // namespace kerntime
