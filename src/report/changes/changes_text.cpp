#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/words.hpp"
#include "report/case_words.hpp"
#include "report/changes/changes.hpp"
#include "report/sentences/breakdown.hpp"
#include "report/timing_words.hpp"

namespace kerntime {
namespace {

using measure::Verdict;

constexpr std::size_t kMostLines = 10, kLongestPlace = 40, kLongestSource = 200;

struct Section {
  std::string title;
  Rows rows;
  std::size_t left = 0;  // columns of words, of which the last holds the verdict
  std::size_t left_out = 0;
};

std::string signed_time(Time change) {
  return change == Time(0) ? "" : (change > Time(0) ? "+" : "") + in_words(change);
}

// A change that may be chance gets a row from a hundredth of the time, and any other from a thousandth.
bool deserves_row(Time size, bool is_clear, const RunChanges& changes) {
  return size > std::min(changes.a_time, changes.b_time) / (is_clear ? 1000 : 100);
}

const char* unit_of(const RunChanges& changes) { return changes.is_by_step() ? "for each step" : "for the whole run"; }

Section causes_of(const RunChanges& changes) {
  Section section{fmt::format("Causes, {}", unit_of(changes)), {{"cause", "verdict", "A", "B", "change"}}, 2};
  for (const CauseChange& each : changes.causes) {
    const Time size = changes.is_by_step() ? std::chrono::abs(each.change()) : std::max(each.a, each.b);
    if (!deserves_row(size, each.verdict != Verdict::unsure, changes)) continue;
    section.rows.push_back({words_of(each.cost), std::string(name_of(each.verdict)),
                            precisely(static_cast<double>(each.a.count())),
                            precisely(static_cast<double>(each.b.count())), signed_time(each.change())});
  }
  return section;
}

std::string label_of_line(const LineChange& line) {
  const SourceFrame& frame = line.latest().frame;
  const std::string label = clipped(name_of_line(frame, line.latest().is_users), kLongestPlace);
  if (!line.a || !line.b) return fmt::format("{} (only in {})", label, line.a ? 'A' : 'B');
  return frame.is_exact() && line.a->frame.line != frame.line ? fmt::format("{} (was {})", label, line.a->frame.line)
                                                              : label;
}

Section lines_section(const RunChanges& changes) {
  Section section{
      fmt::format("Lines, {}", unit_of(changes)), {{"line", "source", "verdict", "GPU work", "GPU idle"}}, 3};
  for (const LineChange& line : changes.lines) {
    const Time size = std::chrono::abs(line.gpu) + std::chrono::abs(line.idle);
    if (!deserves_row(size, line.verdict != Verdict::unsure || !line.a || !line.b, changes)) continue;
    if (section.rows.size() > kMostLines) {
      ++section.left_out;
      continue;
    }
    section.rows.push_back({label_of_line(line), clipped(without_indent(line.latest().frame.text), kLongestSource),
                            std::string(name_of(line.verdict)), signed_time(line.gpu), signed_time(line.idle)});
  }
  return section;
}

std::vector<Section> sections_of(const RunChanges& changes) {
  std::vector<Section> sections = {causes_of(changes), lines_section(changes)};
  std::erase_if(sections, [](const Section& section) { return section.rows.size() == 1; });
  return sections;
}

std::string rest_of(const Section& section) {
  return fmt::format("and {} more, which --json lists.", with_commas(section.left_out));
}

std::string side_in_words(const ComparedRun& run, const RunChanges& changes) {
  return changes.is_by_step() ? fmt::format("{}, {}", run.name, counted(run.results.steps->count, "step")) : run.name;
}

std::string explanation_of(const RunChanges& changes) {
  std::string reason = reason_for(changes);
  if (!changes.is_by_step()) return reason;
  return fmt::format("{}{}The threshold is {:g}%.", reason, reason.empty() ? "" : " ", changes.threshold * 100);
}

}  // namespace

std::string to_text(const RunChanges& changes, bool colour) {
  Page page(colour);
  page.add("A: " + side_in_words(changes.a, changes)).end_line();
  page.add("B: " + side_in_words(changes.b, changes)).end_line();
  page.end_line();
  page.paragraph(headline_of(changes), 0, 2, Style::bold);
  page.paragraph(explanation_of(changes), 0);
  for (const Section& section : sections_of(changes)) {
    page.end_line();
    page.add(section.title, Style::bold).end_line();
    page.narrow_table(section.rows, section.left, 1);
    if (section.left_out != 0) page.paragraph(rest_of(section), 2);
  }
  return finish(page, {}, notes_on(changes));
}

std::string to_markdown(const RunChanges& changes) {
  // A page replaces the control characters and bad UTF-8 that a recording may hold.
  const auto safe = [](std::string_view text) { return as_markdown(Page(false).add(text).text()); };
  std::string text = fmt::format("{} {}\n\n- A: {}\n- B: {}\n", headline_of(changes), safe(explanation_of(changes)),
                                 safe(side_in_words(changes.a, changes)), safe(side_in_words(changes.b, changes)));
  for (const Section& section : sections_of(changes)) {
    text += fmt::format("\n{}:\n\n", section.title);
    for (const std::vector<std::string>& row : section.rows) {
      const bool is_heading = &row == &section.rows.front();
      for (std::size_t column = 0; column < row.size(); ++column) {
        const bool is_bold = !is_heading && column + 1 == section.left && row[column] != name_of(Verdict::unsure);
        text += fmt::format("| {0}{1}{0} ", is_bold ? "**" : "", safe(row[column]));
      }
      text += "|\n";
      if (!is_heading) continue;
      for (std::size_t column = 0; column < row.size(); ++column) text += column < section.left ? "|---" : "|--:";
      text += "|\n";
    }
    if (section.left_out != 0) text += "\n" + rest_of(section) + "\n";
  }
  for (const Note& note : notes_on(changes)) text += "\n" + safe(note.message) + "\n";
  return text;
}

}  // namespace kerntime
