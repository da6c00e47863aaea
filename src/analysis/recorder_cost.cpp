#include "analysis/recorder_cost.hpp"

#include <algorithm>

namespace kerntime {
namespace {

using namespace std::chrono_literals;

// bench/gains.py checks the predictions that rest on these.
constexpr Time kUsualLaunch = 3us, kReadingTheCounter = 7ns, kBeforeACall = 100ns, kBeforeAScriptsCall = 300ns;
constexpr double kShareOnAQuietHost = 0.26;
constexpr int kWholeOverSampled = 18;
constexpr std::size_t kLaunchesInAStretch = 500, kFewestSamples = 4;

Time on_a_quiet_host(Time recorded) { return std::chrono::round<Time>(recorded * kShareOnAQuietHost); }

// Not the median, since a stretch may straddle two speeds. An interrupted sample counts as a slow one.
Time capped_mean(std::vector<Time>& samples) {
  const Time cap = 2 * median(samples).value_or(0ns);
  Time sum{};
  for (const Time sample : samples) sum += std::min(sample, cap);
  return sum / std::ssize(samples);
}

// Most of CUPTI's work is deep inside the driver, where it cannot be timed. A launch's last steps through it can be,
// and are code of the same kind, so they slow down alike. The bounds are for a CUPTI that differs.
Time recording_in(Time launch, std::vector<Time>& samples) {
  if (samples.size() < kFewestSamples) return on_a_quiet_host(launch);
  const Time sampled = std::min<Time>(capped_mean(samples), 1s) - kReadingTheCounter;
  return std::clamp(kWholeOverSampled * sampled, on_a_quiet_host(launch), (launch + 1ns) / 2);
}

}  // namespace

RecorderCost::RecorderCost(const Program& program, const Timeline& timeline)
    : program_(program), is_probe_(program.visibility.recorded_by() == RecordedBy::kerntime) {
  find_stretches(timeline);
  measure_recording();
}

// Only launches that a full queue cannot have held up count: the first ones, and those whose kernel soon began.
void RecorderCost::find_stretches(const Timeline& timeline) {
  std::vector<Time> lengths;
  const auto end_stretch = [&](CallId last) {
    stretches_.push_back({last, {.whole = median(lengths).value_or(kUsualLaunch)}});
    lengths.clear();
  };
  CallId last;
  for (const CallId id : ids(program_.trace.calls)) {
    const Call& call = program_.trace.calls[id];
    if (call.kind != CallKind::launch) continue;
    const std::optional<Span> gpu = timeline.on_gpu(id);
    if (!stretches_.empty() && (!gpu || gpu->start >= call.exit + 100us)) continue;
    lengths.push_back(call.exit - call.enter);
    last = id;
    if (lengths.size() == kLaunchesInAStretch) end_stretch(last);
  }
  if (stretches_.empty()) end_stretch(last);  // else the few that are left go with the stretch before
}

void RecorderCost::measure_recording() {
  std::vector<std::vector<Time>> samples(stretches_.size());
  for (const Activity& activity : program_.trace.activities) {
    if (activity.is_return_path()) samples[stretch_of(activity.call)].push_back(activity.end - activity.start);
  }
  for (std::size_t at = 0; at < stretches_.size(); ++at) {
    Launch& launch = stretches_[at].launch;
    launch.recording = recording_in(launch.whole, samples[at]);
  }
}

std::size_t RecorderCost::stretch_of(CallId call) const {
  const auto stretch = std::ranges::lower_bound(stretches_.begin(), stretches_.end() - 1, call, {}, &Stretch::last);
  return static_cast<std::size_t>(stretch - stretches_.begin());
}

Time RecorderCost::before(CallId call) const {
  if (!is_probe_) return {};
  return program_.sites.origin(call).through_framework ? kBeforeAScriptsCall : kBeforeACall;
}

Time RecorderCost::in_launching(CallId launch) const {
  const Call& call = program_.trace.calls[launch];
  const Time prepared = program_.trace.prepared(launch);
  // A profiler records each operator as well.
  return std::min(typical_launch(launch).recording, (call.exit - call.enter) / 2) +
         (is_probe_ ? std::min(prepared, before(launch)) : on_a_quiet_host(prepared));
}

}  // namespace kerntime
