#include "report/tables_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/names.hpp"
#include "base/words.hpp"
#include "report/sentences/breakdown.hpp"
#include "report/sentences/sentences.hpp"
#include "report/shared_rows.hpp"
#include "report/timing_words.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostTableRows = 20, kFewRows = 5, kLongestCell = 32, kLongestPlace = 40, kLongestName = 300,
                      kLongestSource = 200;
constexpr int kPartForPackageRow = 20;

std::size_t rows_for(Length length, std::size_t all) {
  return std::min(all, length == Length::full ? kMostTableRows : kFewRows);
}

std::string or_unknown(const std::optional<Time>& time) { return time ? in_words(*time) : "?"; }
std::string or_blank(Time time) { return time > Time(0) ? in_words(time) : ""; }
std::string shape_in_words(const Dimensions& sizes) { return product(sizes) != 0 ? in_words(sizes) : "?"; }

bool has_backward_work(const Results& results) { return std::ranges::any_of(results.stacks, &StackTime::is_backward); }

void write_table(const Rows& rows, std::size_t left, std::size_t cut, Length length, Page& page) {
  length == Length::full ? page.table(rows, left) : page.narrow_table(rows, left, cut);
}

}  // namespace

std::string whose(const Results& results, std::span<const std::size_t> processes) {
  return results.processes.size() > 1 ? processes_in_words(results, processes) + ": " : "";
}

const char* on_shared_rows(const Results& results) {
  return results.processes.size() > 1 ? " (a shared row has the slowest process's figures)" : "";
}

void write_rest(std::size_t rows, std::size_t shown, Length length, Page& page) {
  const char* option = length == Length::full ? "--json" : "--all";
  if (rows > shown) page.paragraph(fmt::format("and {} more, which {} lists.", with_commas(rows - shown), option), 2);
  page.end_line();
}

bool has_headline(const Results& results) { return results.steps && results.steps->total >= 20ms; }

void write_headline(const Results& results, Page& page) {
  if (!has_headline(results)) return;
  const std::string owner = whose(results, std::span(&results.steps->process, 1));
  page.paragraph(clipped(owner + headline_of(*results.steps), kLongestName), 0, 2, Style::bold);
  page.end_line();
}

void write_account(const Results& results, Page& page) {
  if (!results.account) return;
  page.add("Where the time went", Style::bold).end_line();
  if (has_headline(results)) {
    const StepSummary& steps = *results.steps;
    page.paragraph(
        fmt::format("A step, {}: {}. {}", in_words(steps.median), shares_in_words(steps.account), remarks_on(steps)), 2,
        2);
  }
  page.paragraph(
      fmt::format("First to last GPU work{}, {}: {}.", results.processes.size() > 1 ? " of each process" : "",
                  in_words(results.account->total()), shares_in_words(*results.account)),
      2, 2);
  page.end_line();
}

// Where there is a main loop, its lines come before those that only set it up.
void write_lines(const Results& results, Length length, Page& page) {
  std::vector<LineTime> lines = results.lines;
  if (has_headline(results)) std::ranges::stable_sort(lines, std::greater(), &LineTime::in_steps);
  if (std::ranges::none_of(lines, &LineTime::is_users)) return;
  Rows rows = {{"line", "source", "launches", "GPU work", "GPU idle"}};
  const auto add_row = [&](const std::string& name, const std::string& text, const LineTime& line) {
    rows.push_back({clipped(name, kLongestPlace), clipped(text, kLongestSource),
                    line.launches != 0 ? with_commas(line.launches) : "", or_blank(line.gpu), or_blank(line.idle)});
  };
  Time all{};
  for (const LineTime& line : lines) all += line.gpu + line.idle;
  const std::size_t shown = rows_for(length, lines.size());
  for (const LineTime& line : std::span(lines).first(shown)) {
    add_row(name_of_line(line.frame, line.is_users), without_indent(line.frame.text), line);
    // A trainer has the whole run under one line of the user's.
    for (const LineTime& part : std::span(line.packages).first(rows_for(length, line.packages.size()))) {
      if (part.gpu + part.idle <= all / kPartForPackageRow) break;
      add_row(fmt::format("  in {}:{}", file_name(part.frame.file), part.frame.line), part.frame.function, part);
    }
  }
  page.add("Lines", Style::bold)
      .add(results.summary.host_samples != 0
               ? " (the host's long work is placed by samples, and the rest at the next call)"
               : " (idle time includes the host's work on the way to a line)")
      .end_line();
  if (has_backward_work(results)) page.paragraph("Backward kernels count on their forward line.", 2);
  write_table(rows, 2, 1, length, page);
  write_rest(lines.size(), shown, length, page);
}

void write_modules(const Results& results, Page& page) {
  if (results.modules.empty()) return;
  Rows rows = {{"class", "launches", "GPU work", "its own"}};
  for (const ModuleTime& each : std::span(results.modules).first(rows_for(Length::full, results.modules.size())))
    rows.push_back(
        {clipped(each.name, kLongestName), with_commas(each.launches), or_blank(each.gpu), or_blank(each.own)});
  page.add("Modules", Style::bold)
      .add(has_backward_work(results) ? " (forward and backward)" : " (forward only)")
      .end_line();
  page.table(rows, 1);
  write_rest(results.modules.size(), rows.size() - 1, Length::full, page);
}

// A short report has them only where they take a part of the time.
void write_copies(const Results& results, Length length, Page& page) {
  const bool matter = results.account && ((*results.account)[Cost::copies] + (*results.account)[Cost::migration]) * 10 >
                                             results.account->total();
  if (results.copies.empty() || (length == Length::brief && !matter)) return;
  const bool has_link =
      std::ranges::any_of(results.copies, [](const CopySummary& each) { return each.of_link().has_value(); });
  Rows rows = {{"line", "direction", "memory", "count", "size", "GPU time", "rate"}};
  if (has_link) rows.front().emplace_back("of link");
  for (const CopySummary& copies : std::span(results.copies).first(rows_for(length, results.copies.size()))) {
    const auto bytes = static_cast<double>(copies.bytes.value_or(0));
    const std::optional<double> rate = copies.rate();
    const std::optional<double> share = copies.of_link();
    rows.push_back({clipped(whose(results, std::span(&copies.process, 1)) + place_of(copies), kLongestName),
                    name_of(copies.direction), name_of(copies.memory), with_commas(copies.count),
                    bytes > 0 ? rate_in_words(bytes, "B") : "?", or_unknown(copies.gpu),
                    rate ? rate_in_words(rate, "B/s") : "?"});
    if (has_link) rows.back().push_back(share ? fmt::format("{:.0f}%", *share * 100) : "");
  }
  page.add("Copies", Style::bold).end_line();
  write_table(rows, 3, 0, length, page);
  write_rest(results.copies.size(), rows.size() - 1, length, page);
}

void write_kernels(const Results& results, Length length, Page& page) {
  constexpr std::size_t kRoomBesideAllColumns = 26;
  if (results.kernels.empty()) return;
  Rows rows = {{"kernel", "grid", "block", "count", "launch", "queue", "execution", "longest", "total"}};
  const std::vector<SharedRow<KernelSummary>> kernels = shared_rows(results.kernels);
  for (const SharedRow<KernelSummary>& row : std::span(kernels).first(rows_for(length, kernels.size()))) {
    const KernelSummary& kernel = *row.slowest;
    std::string name =
        whose(results, row.processes) + (kernel.name.empty() ? "(unnamed)" : clipped(kernel.name, kLongestName));
    if (kernel.shared_bytes != 0) name += fmt::format(" [{} B shared]", with_commas(kernel.shared_bytes));
    if (!kernel.launched_by.empty()) name += fmt::format(" ({})", clipped(kernel.launched_by, kLongestCell));
    if (!kernel.range.empty()) name += fmt::format(" in \"{}\"", clipped(kernel.range, kLongestCell));
    rows.push_back({name, shape_in_words(kernel.grid), shape_in_words(kernel.block), with_commas(kernel.count),
                    or_unknown(kernel.launch), or_unknown(kernel.queue), or_unknown(kernel.execution),
                    or_unknown(kernel.longest), or_unknown(kernel.total)});
  }
  const bool has_room = length == Length::full || std::ranges::all_of(rows, [](const auto& row) {
                          return row.front().size() <= kRoomBesideAllColumns;
                        });
  for (std::vector<std::string>& row : rows) {
    if (!has_room) row = {row[0], row[1], row[2], row[3], row[6], row[8]};
  }
  page.add("Kernels", Style::bold)
      .add(has_room ? " (launch, queue and execution are medians)" : " (execution is a median)")
      .add(on_shared_rows(results))
      .end_line();
  write_table(rows, 1, 0, length, page);
  write_rest(kernels.size(), rows.size() - 1, length, page);
}

}  // namespace kerntime
