#include "analysis/cases/case_pairing.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "analysis/stretch.hpp"
#include "base/names.hpp"
#include "base/words.hpp"

namespace kerntime {
namespace {

// A way to tell that two cases belong together. An empty key matches nothing.
struct Likeness {
  std::string (*key)(const KernelCase&);
  bool must_be_alone;
};

std::string name_key(const KernelCase& of) { return std::string(qualified_name(of.signature)); }
std::string range_key(const KernelCase& of) { return of.is_range() ? "" : of.range; }
std::string range_and_name(const KernelCase& of) { return of.range.empty() ? "" : of.range + '\n' + name_key(of); }

constexpr std::array<Likeness, 4> kLikenesses = {{
    {range_and_name, false},
    {range_key, true},
    {name_key, false},
    {[](const KernelCase& of) { return of.is_range() ? "" : bare_name(of.signature); },
     true},  // other template arguments
}};

constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();

std::string shape_in_words(const KernelCase& of) {
  return fmt::format("{} blocks of {}", in_words(of.shape.grid), in_words(of.shape.block));
}

using Sides = std::array<std::vector<std::size_t>, 2>;

// Cases of one name, such as a sweep of sizes. If B has as many as A in other shapes, its kernel has changed, and an
// equal shape would be another size: they pair in order. Otherwise equal shapes pair, and the rest are left.
std::vector<std::pair<std::size_t, std::size_t>> pair_within(const std::vector<KernelCase>& a,
                                                             const std::vector<KernelCase>& b, const Sides& sides) {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  std::multimap<measure::LaunchShape, std::size_t> left;
  for (const std::size_t other : sides[1]) left.emplace(b[other].shape, other);
  for (const std::size_t one : sides[0]) {
    const auto other = left.lower_bound(a[one].shape);
    if (other == left.end() || other->first != a[one].shape) continue;
    pairs.emplace_back(one, other->second);
    left.erase(other);
  }
  if (left.empty() || sides[0].size() != sides[1].size()) return pairs;
  pairs.resize(sides[0].size());
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = {sides[0][i], sides[1][i]};
  return pairs;
}

bool old_clock_explains(const KernelCase& longer, const KernelCase& other) {
  const double more = longer.timing().centre - other.timing().centre;
  const auto added = static_cast<double>(most_added_to_waves(std::ceil(longer.facts.waves) + 1).count());
  return longer.timing().may_be_stretched && !other.timing().may_be_stretched && more > 0 &&
         more <= std::min(added, longer.timing().centre / 3) && more > 0.01 * other.timing().centre;
}

}  // namespace

void pair_cases(std::vector<KernelCase> a, std::vector<KernelCase> b, bool by_request, CompareResults& results) {
  std::vector<std::size_t> partner(a.size(), kNone);
  std::vector<bool> taken(b.size());
  const auto pair_by = [&](const Likeness& likeness) {
    std::map<std::string, Sides> alike;
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (partner[i] == kNone) alike[likeness.key(a[i])][0].push_back(i);
    }
    for (std::size_t i = 0; i < b.size(); ++i) {
      if (!taken[i]) alike[likeness.key(b[i])][1].push_back(i);
    }
    alike.erase("");
    for (const auto& [key, sides] : alike) {
      if (likeness.must_be_alone && sides[0].size() + sides[1].size() != 2) continue;
      for (const auto& [one, other] : pair_within(a, b, sides)) taken[partner[one] = other] = true;
    }
  };
  std::ranges::for_each(kLikenesses, pair_by);
  for (std::size_t one = 0, other = 0; by_request && one < a.size(); ++one) {
    while (other < b.size() && (taken[other] || b[other].is_range())) ++other;
    if (other < b.size() && partner[one] == kNone && !a[one].is_range()) taken[partner[one] = other] = true;
  }

  for (std::size_t i = 0; i < a.size(); ++i) {
    if (partner[i] == kNone) {
      results.only_in_a.push_back(std::move(a[i]));
    } else {
      results.results.push_back({{}, std::move(a[i]), std::move(b[partner[i]])});
    }
  }
  for (std::size_t i = 0; i < b.size(); ++i) {
    if (!taken[i]) results.only_in_b.push_back(std::move(b[i]));
  }
}

std::vector<std::string> differences_between(const KernelCase& a, const KernelCase& b) {
  std::vector<std::string> found;
  const auto note = [&](std::string_view what, const auto& words_for) {
    const std::string before = words_for(a);
    const std::string after = words_for(b);
    if (before != after) found.push_back(fmt::format("{}: {} → {}", what, before, after));
  };
  using Case = const KernelCase&;
  note("shape", shape_in_words);
  if (a.launches != 0 && b.launches != 0) note("launches", [](Case of) { return with_commas(of.launches); });
  const bool known = a.facts.known && b.facts.known;
  note("shared memory",
       [&](Case of) { return counted(of.shape.shared_bytes + (known ? of.facts.static_shared_bytes : 0), "byte"); });
  if (!known) return found;
  note("registers", [](Case of) { return std::to_string(of.facts.registers); });
  note("spills and other local memory", [](Case of) { return counted(of.facts.local_bytes, "byte"); });
  note("occupancy", [](Case of) { return fmt::format("{:.0f}%", of.facts.occupancy * 100); });
  note("waves", [](Case of) { return fmt::format("{:.2f}", of.facts.waves); });
  note("mapped host memory", [](Case of) { return of.facts.uses_host_memory ? "used" : "not used"; });
  if (a.facts.code != 0 && b.facts.code != 0 && a.facts.code != b.facts.code)
    found.emplace_back("machine code differs");
  if (!a.counters.known || !b.counters.known) return found;
  const auto note_counter = [&](std::string_view what, double before, double after, double noise) {
    if (std::abs(after - before) > noise + 0.05 * std::max(before, after))
      found.push_back(fmt::format("{}: {:.3g} → {:.3g}", what, before, after));
  };
  const auto dram = [](Case of) { return (of.counters.dram_read_bytes + of.counters.dram_written_bytes) / 1e6; };
  note_counter("DRAM megabytes", dram(a), dram(b), 1);
  note_counter("sectors per request", a.counters.sectors_per_request(), b.counters.sectors_per_request(), 0);
  note_counter("instructions", a.counters.instructions, b.counters.instructions, 0);
  return found;
}

void judge_unpaired(CompareResults& results) {
  results.paired = false;
  results.notes.push_back({"unpaired",
                           "These results were not measured in turns, so a change in the machine, its "
                           "temperature or its load would look like a change in the kernel."});
  for (Compared& each : results.results) {
    const measure::Timing& a = each.a.timing();
    const measure::Timing& b = each.b.timing();
    each.reasons = differences_between(each.a, each.b);
    each.replayed = each.a.replayed.samples != 0 && each.b.replayed.samples != 0;
    if (a.centre <= 0 || b.centre <= 0) continue;
    each.a_time = a.centre;
    each.b_time = b.centre;
    static_cast<measure::Judgement&>(each) = judge_unpaired(a, b, {results.threshold, results.results.size()});
    const bool alike = (each.a.replayed.samples != 0) == (each.b.replayed.samples != 0) && a.by_events == b.by_events;
    if (alike && !old_clock_explains(each.a, each.b) && !old_clock_explains(each.b, each.a)) continue;
    each.verdict = measure::Verdict::unsure;
    each.reasons.emplace_back(
        alike ? "one was saved by a kerntime whose clock could lengthen it by this much. Save it again"
              : "the two were timed in different ways");
  }
}

}  // namespace kerntime
