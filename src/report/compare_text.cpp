#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "report/case_words.hpp"
#include "report/sentences/causes.hpp"
#include "report/timing_words.hpp"
#include "report/timings_text.hpp"

namespace kerntime {
namespace {

using measure::Verdict;

const char* output_in_short(const OutputVerdict& output) {
  if (!output.same()) return "not compared";
  return *output.same() ? "same" : "differs";
}

// The total, if there is one, and then a row for each result.
Rows rows_of(const CompareResults& results) {
  Rows rows = {{"kernel", "verdict", "output", "A", "B", "change", "interval"}};
  const auto add = [&](const std::string& label, const auto& each, const char* output) {
    const bool timed = each.a_time > 0;
    rows.push_back({label, std::string(name_of(each.verdict)), output, time_or_unknown(each.a_time),
                    time_or_unknown(each.b_time), timed ? change_in_words(each.ratio.value) : "?",
                    timed ? interval_in_words(each.ratio) : "?"});
  };
  if (results.total) add("total", *results.total, "");
  for (const Compared& each : results.results) {
    add(label_of(each.a) + (each.a.name() != each.b.name() ? " → " + each.b.name() : ""), each,
        output_in_short(each.output));
  }
  return rows;
}

// What differs, and whatever the table's one word leaves unsaid of the output.
std::string reasons_of(const Compared& each) {
  std::vector<std::string> parts = reasons_and_bounds(each);
  const bool is_plain = each.output.basis == OutputBasis::not_rerun ||
                        each.output.basis == OutputBasis::writes_nothing ||
                        (each.output.basis == OutputBasis::not_replayed && each.output.obstacle == each.a.obstacle) ||
                        (each.output.same() && each.output.agreement.kind == measure::Agreement::Kind::same);
  if (!is_plain) parts.insert(parts.begin(), "output " + output_in_words(each.output));
  for (const auto& [name, side] : {std::pair('A', &each.a), {'B', &each.b}}) {
    if (const std::string rates = rates_in_words(side->rates); !rates.empty())
      parts.push_back(fmt::format("{}: {}", name, rates));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string summary_of(const CompareResults& results) {
  std::vector<std::string> parts;
  for (const Verdict verdict : {Verdict::differs, Verdict::slower, Verdict::faster, Verdict::same, Verdict::unsure}) {
    const auto count = std::ranges::count(results.results, verdict, &Compared::verdict);
    if (count != 0) parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  const std::string total = results.total ? fmt::format("Total: {}, {}. ", name_of(results.total->verdict),
                                                        change_in_words(results.total->ratio.value))
                                          : "";
  if (parts.empty())
    return total + "Nothing could be paired. To set one kernel against another, give --kernel and --against.";
  return total + fmt::format("B against A{}, with a threshold of {:g}%: {}.", results.paired ? "" : ", unpaired",
                             results.threshold * 100, fmt::join(parts, ", "));
}

std::vector<std::string> remarks_on(const CompareResults& results) {
  std::vector<std::string> remarks;
  if (results.total && results.total->may_be_partial) {
    remarks.emplace_back(
        "The total is unsure, since the saved results do not say whether they hold every kernel. Save them again with "
        "this kerntime.");
  }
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

}  // namespace

std::string to_text(const CompareResults& results, bool colour) {
  Page page(colour);
  page.add("A: " + results.a).end_line();
  page.add("B: " + results.b).end_line();
  page.end_line();
  if (const Rows rows = rows_of(results); rows.size() > 1) page.table(rows, 3), page.end_line();
  for (const Compared& each : results.results) {
    if (const std::string why = why_one_is_faster(each); !why.empty())
      page.paragraph(fmt::format("{}: {}", label_of(each.a), why), 0, 2);
    if (const std::string reasons = reasons_of(each); !reasons.empty())
      page.paragraph(fmt::format("{}: {}.", label_of(each.a), reasons), 0, 2);
  }
  page.add(summary_of(results), Style::bold).end_line();
  return finish(page, remarks_on(results), results.notes);
}

std::string to_markdown(const CompareResults& results) {
  std::string text =
      fmt::format("{}\n\n- A: {}\n- B: {}\n\n", summary_of(results), as_markdown(results.a), as_markdown(results.b));
  const Rows rows = rows_of(results);
  const auto add_row = [&](const std::vector<std::string>& cells, Verdict verdict, const std::string& reasons) {
    const bool changed = verdict != Verdict::same && verdict != Verdict::unsure;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      text += fmt::format("| {0}{1}{0} ", changed && column == 1 ? "**" : "", as_markdown(cells[column]));
    }
    text += fmt::format("| {} |\n", as_markdown(reasons));
  };
  auto row = rows.begin();
  if (rows.size() > 1) {
    add_row(*row++, Verdict::same, "what differs");
    text += "|---|---|---|--:|--:|--:|--:|---|\n";
  }
  if (results.total) add_row(*row++, results.total->verdict, "");
  for (const Compared& each : results.results) add_row(*row++, each.verdict, reasons_of(each));
  for (const Compared& each : results.results) {
    if (const std::string why = why_one_is_faster(each); !why.empty())
      text += "\n" + as_markdown(label_of(each.a) + ": " + why) + "\n";
  }
  for (const std::string& remark : remarks_on(results)) text += "\n" + as_markdown(remark) + "\n";
  for (const Note& note : results.notes) text += "\n" + as_markdown(note.message) + "\n";
  return text;
}

}  // namespace kerntime
