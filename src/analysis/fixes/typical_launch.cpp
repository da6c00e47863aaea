#include "analysis/fixes/typical_launch.hpp"

#include <algorithm>

namespace kerntime {
namespace {

using namespace std::chrono_literals;

constexpr Time kUsualLaunch = 3us, kReadingTheCounter = 7ns;
constexpr std::size_t kSpell = 500, kFewestSamples = 4;

// Not the median, since a spell may straddle two speeds. An interrupted sample counts as a slow one.
Time capped_mean(std::vector<Time>& samples) {
  const Time cap = 2 * median(samples).value_or(0ns);
  Time sum{};
  for (const Time sample : samples) sum += std::min(sample, cap);
  return sum / std::ssize(samples);
}

// Most of CUPTI's work is deep inside the driver, where it cannot be timed. The way back can be, and is code of the
// same kind, so it slows down alike. bench/gains.py checks the factor, and the bounds are for a CUPTI that differs.
Time recording_in(Time launch, std::vector<Time>& ways_back) {
  const auto on_a_quiet_host = std::chrono::round<Time>(launch * 0.26);
  if (ways_back.size() < kFewestSamples) return on_a_quiet_host;
  const Time way_back = std::min<Time>(capped_mean(ways_back), 1s) - kReadingTheCounter;
  return std::clamp(18 * way_back, on_a_quiet_host, (launch + 1ns) / 2);
}

}  // namespace

TypicalLaunch::TypicalLaunch(const Trace& trace, const Timeline& timeline) {
  find_spells(trace, timeline);
  measure_recording(trace);
}

// Only launches that a full queue cannot have held up count: the first ones, and those whose kernel soon began.
void TypicalLaunch::find_spells(const Trace& trace, const Timeline& timeline) {
  std::vector<Time> lengths;
  const auto end_spell = [&](CallId last) {
    spells_.push_back({last, {.whole = median(lengths).value_or(kUsualLaunch)}});
    lengths.clear();
  };
  CallId last;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (call.kind != CallKind::launch) continue;
    const std::optional<Span> gpu = timeline.on_gpu(id);
    if (!spells_.empty() && (!gpu || gpu->start >= call.exit + 100us)) continue;
    lengths.push_back(call.exit - call.enter);
    last = id;
    if (lengths.size() == kSpell) end_spell(last);
  }
  if (spells_.empty()) end_spell(last);  // else the few that are left go with the spell before
}

void TypicalLaunch::measure_recording(const Trace& trace) {
  std::vector<std::vector<Time>> ways_back(spells_.size());
  for (const Activity& activity : trace.activities) {
    if (activity.is_way_back()) ways_back[spell_of(activity.call)].push_back(activity.end - activity.start);
  }
  for (std::size_t spell = 0; spell < spells_.size(); ++spell) {
    Times& times = spells_[spell].times;
    times.recording = recording_in(times.whole, ways_back[spell]);
  }
}

std::size_t TypicalLaunch::spell_of(CallId call) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(spells_.begin(), spells_.end() - 1, call, {}, &Spell::last) -
                                  spells_.begin());
}

TypicalLaunch::Times TypicalLaunch::near(CallId call) const { return spells_[spell_of(call)].times; }

}  // namespace kerntime
