#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/names.hpp"
#include "base/words.hpp"
#include "report/case_words.hpp"
#include "report/sentences/causes.hpp"
#include "report/timing_words.hpp"
#include "report/timings_text.hpp"

namespace kerntime {
namespace {

// The part of a name that first differs from the nearest of some others: a whole word, such as "MulFunctor".
std::string_view telling_part(std::string_view name, const std::set<std::string_view>& namesakes) {
  std::size_t at = 0;
  for (const std::string_view other : namesakes) {
    if (other != name) at = std::max<std::size_t>(at, std::ranges::mismatch(name, other).in1 - name.begin());
  }
  constexpr std::string_view kPunctuation = " <>()[]{},:*&";
  constexpr std::size_t kLongest = 40;
  const std::size_t start = at != 0 ? name.find_last_of(kPunctuation, at - 1) + 1 : 0;
  return name.substr(start, std::min(name.find_first_of(kPunctuation, std::max(at, start + 1)) - start, kLongest));
}

// Each row's name. Where cutting template arguments would make two kernels look alike, what differs is kept.
std::vector<std::string> names_of(const std::vector<KernelCase>& cases) {
  std::map<std::string, std::set<std::string_view>> namesakes;
  for (const KernelCase& each : cases) namesakes[each.name()].insert(qualified_name(each.signature));
  std::vector<std::string> names;
  names.reserve(cases.size());
  for (const KernelCase& each : cases) {
    std::string& name = names.emplace_back(name_and_range(each));
    const std::set<std::string_view>& others = namesakes[each.name()];
    const std::size_t cut = each.name().rfind("…");
    if (others.size() > 1 && cut != kNowhere)
      name.insert(cut, fmt::format("…{}", telling_part(qualified_name(each.signature), others)));
  }
  return names;
}

void drop_column(Rows& rows, std::size_t column) {
  for (std::vector<std::string>& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
}

void write_counters(Page& page, const std::vector<KernelCase>& cases) {
  const auto megabytes = [](double bytes) { return fmt::format("{:.2f} MB", bytes / 1e6); };
  Rows rows = {{"kernel", "DRAM read", "DRAM written", "L2", "sectors/request", "instructions", "occupancy"}};
  for (const KernelCase& each : cases) {
    const measure::Counters& of = each.counters;
    if (!of.known) continue;
    rows.push_back({name_and_range(each), megabytes(of.dram_read_bytes), megabytes(of.dram_written_bytes),
                    megabytes(of.l2_bytes), of.requests > 0 ? fmt::format("{:.1f}", of.sectors_per_request()) : "",
                    with_commas(static_cast<std::uint64_t>(of.instructions)),
                    fmt::format("{:.0f}%", of.occupancy * 100)});
  }
  if (rows.size() == 1) return;
  page.end_line();
  page.table(rows, 1);
  page.end_line();
  for (const KernelCase& each : cases) {
    if (each.counters.known && !each.why.causes.empty())
      page.paragraph(fmt::format("{} is {}.", label_of(each), bound_of(each)), 0, 2);
  }
}

void write_causes(Page& page, const KernelCase& kernel) {
  if (kernel.why.causes.empty()) return;
  page.end_line();
  page.add(fmt::format("{}: {}", label_of(kernel), precisely(kernel.timing().median)), Style::bold).end_line();
  for (const Cause& cause : kernel.why.causes) {
    const CauseWording words = wording_of(cause);
    page.add(fmt::format("  {:3.0f}%  ", cause.share * 100))
        .add(name_of(cause.kind), cause.is_limit() ? Style::good : Style::warning);
    page.add(cause.place.line != 0 ? " at " + words_of(cause.place) : "").end_line();
    const auto line = std::ranges::find(kernel.why.lines, cause.place, &KernelLineShare::place);
    if (const std::string text = line != kernel.why.lines.end() ? line->text.value_or("") : ""; !text.empty())
      page.add("        | " + clipped(text.substr(text.find_first_not_of(" \t")), 100)).end_line();
    page.paragraph(words.message, 8);
    if (!words.fix.empty()) page.paragraph("Fix: " + words.fix, 8);
  }
}

}  // namespace

std::string to_text(const BenchResults& results, bool colour) {
  Page page(colour);
  std::vector<KernelCase> cases = results.cases;
  std::ranges::stable_sort(cases, std::greater(), &KernelCase::total);
  const std::vector<std::string> names = names_of(cases);
  Rows rows = {
      {"kernel", "operator", "place", "share", "count", "grid", "block", "time", "95%", "net", "samples", "in place"}};
  std::vector<std::string> remarks;
  double floor = 0;
  for (const KernelCase& each : cases) {
    const measure::Timing& timing = each.timing();
    const bool replayed = each.replayed.samples != 0;
    floor = std::max(floor, timing.floor);
    rows.push_back({names[rows.size() - 1] + (replayed ? "" : " *"), each.by_library ? each.place.call : "",
                    place_of(each),
                    each.total > 0 ? fmt::format("{:.1f}%", each.total / results.kernel_time * 100) : "?",
                    with_commas(each.launches), in_words(each.shape.grid), in_words(each.shape.block),
                    time_or_unknown(timing.median), uncertainty_of(timing),
                    timing.floor > 0 ? precisely(std::max(timing.median - timing.floor, 0.0)) : "?",
                    with_commas(timing.samples), time_or_unknown(each.in_place.median)});
    const char* how = timing.samples != 0 ? "was timed in place" : "could not be timed";
    if (!replayed) remarks.push_back(fmt::format("{} {}: {}.", label_of(each), how, each.obstacle));
    if (replayed && each.varies) {
      remarks.push_back(fmt::format(
          "The launches of {} differ in length, with a mean of {} in place. This is launch {} of {}.", label_of(each),
          precisely(each.total / each.in_place.samples), each.chosen + 1, with_commas(each.launches)));
    } else if (replayed && each.facts.launches_work) {
      remarks.push_back(label_of(each) +
                        " can launch kernels of its own. Its time includes them, and that in place does not.");
    } else if (replayed && each.in_place.median > 2 * timing.median + 10'000) {
      remarks.push_back(label_of(each) +
                        " was much slower in place, where it may have faulted managed memory in, or shared the GPU.");
    }
    if (const std::string rates = rates_in_words(each.rates); !rates.empty())
      remarks.push_back(fmt::format("{}: {}.", label_of(each), rates));
    if (replayed && !caveat_on(timing).empty())
      remarks.push_back(fmt::format("{}: {}.", label_of(each), caveat_on(timing)));
  }
  const bool has_operators = std::ranges::any_of(cases, &KernelCase::by_library);
  if (!has_operators) drop_column(rows, 1);
  if (rows.size() > 1) page.table(rows, has_operators ? 3 : 2);
  if (floor > 0) {
    page.end_line();
    page.paragraph(fmt::format("Time is the median of replays with a {} cache, each on the launch's own input{}. Net "
                               "leaves out an empty kernel's {}. In place is the median in the program's own run.",
                               results.warm ? "warm" : "cold",
                               results.sustained ? ", plus what running without a pause adds" : "", precisely(floor)),
                   0);
  }
  if (results.lists_counters) write_counters(page, cases);
  for (const KernelCase& each : cases) {
    if (results.lists_causes) write_causes(page, each);
  }
  return finish(page, remarks, results.notes);
}

}  // namespace kerntime
