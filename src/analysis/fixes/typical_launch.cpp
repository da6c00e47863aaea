#include "analysis/fixes/typical_launch.hpp"

#include <algorithm>

namespace kerntime {

// Only launches that a full queue cannot have held up count: the first ones, and those whose kernel soon began.
TypicalLaunch::TypicalLaunch(const Trace& trace, const Timeline& timeline) {
  using namespace std::chrono_literals;
  constexpr std::size_t kSpell = 500;
  std::vector<Time> lengths;
  const auto end_spell = [&](CallId last) {
    if (const std::optional<Time> middle = median(lengths)) spells_.push_back({last, *middle});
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

std::optional<Time> TypicalLaunch::near(CallId call) const {
  if (spells_.empty()) return std::nullopt;
  return std::ranges::lower_bound(spells_.begin(), spells_.end() - 1, call, {}, &Spell::last)->median;
}

}  // namespace kerntime
