#include "sampling/stopwatch.hpp"

#include <algorithm>
#include <cmath>

#include "measure/witness.hpp"

namespace kerntime::sampling {
namespace {

using measure::Check;
using measure::kMillisecond;
using measure::Sample;
using measure::Timing;

// Serial records and events are stamped by the GPU's front end, which notices a kernel's end in steps of about 0.2 µs.
double jitter_of(Clock clock, double tick) { return clock == Clock::concurrent_records ? 0 : std::max(250.0, tick); }

}  // namespace

Stopwatch::Stopwatch()
    : threads_in_a_wave_(1.0 * device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                         device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)),
      rated_megahertz_(device_attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000.0),
      full_speed_(rated_megahertz_) {
  const ClockReading reading = rig_.watch();
  tick_ = static_cast<double>(reading.tick);
  megahertz_ = megahertz_in(reading);
}

// After heavy work the clock takes about 130 ms to come back. If it does not, its owner has set it lower, or the GPU is
// hot, and that is full speed from then on. The GPU is kept awake meanwhile, since some slow down when idle.
void Stopwatch::rest(double deadline) {
  constexpr double kLongest = 300 * kMillisecond, kStep = 2 * kMillisecond, kRecovered = 0.99;
  if (megahertz_ >= measure::kThrottledBelow * full_speed_) return;
  for (const double end = measure::now() + kLongest; megahertz_ < kRecovered * full_speed_;) {
    if (measure::now() + kStep > deadline) return;
    if (measure::now() > end) full_speed_ = megahertz_;
    megahertz_ = megahertz_in(rig_.watch(kStep));
  }
}

// An empty kernel's time goes with the clock, so it is measured again when that has moved.
double Stopwatch::empty_kernel_by(Clock clock, const Subject& like, const Setting& setting, const GpuRecords* records) {
  const bool by_events = clock == Clock::events;  // records give the same wherever the kernel is
  Setting own{.in_legacy_stream = !by_events || setting.in_legacy_stream};
  Subject empty = rig_.empty_like(like, own);
  empty.warm |= !by_events;
  Timing& floor = floors_[{clock, empty.warm, by_events && like.stream, own.in_legacy_stream}];
  if (floor.samples == 0 || std::abs(floor.megahertz - megahertz_) > 0.05 * megahertz_) {
    const std::size_t fewest = clock == Clock::serial_records ? 63 : 15;
    floor = measure::sample_until_tight(
        {.take = [&](std::size_t count) { return rig_.take(empty, count, clock, own, records); },
         .tick = tick_,
         .jitter = jitter_of(clock, tick_)},
        {.fewest = fewest, .patience = 3 * kMillisecond});
  }
  return floor.median;
}

void Stopwatch::forget_records() {
  std::erase_if(floors_, [](const auto& floor) { return std::get<Clock>(floor.first) != Clock::events; });
}

void Stopwatch::calibrate(const GpuRecords& records) {
  empty_kernel_ = empty_kernel_by(Clock::concurrent_records, {.stream = CU_STREAM_LEGACY}, {}, &records);
}

Timing Stopwatch::sample(const Subject& subject, const measure::Goal& goal, Clock clock, Setting& setting,
                         const GpuRecords* records, std::vector<Sample>& taken) {
  const double by_this_clock = empty_kernel_by(clock, subject, setting, records);
  const double floor = empty_kernel_ != 0 ? empty_kernel_ : by_this_clock;
  const auto take = [&](std::size_t count) {
    std::vector<Sample> samples = rig_.take(subject, count, clock, setting, records);
    if (records != nullptr && records->later_graphs().has_graph) throw GraphLaunched();
    for (Sample& each : samples) {
      const double added = (by_this_clock - floor) * (clock == Clock::events ? 1 : each.kernels);
      each.busy = std::max(each.busy - added, 0.0);
      each.span = std::max(each.span - added, 0.0);
    }
    megahertz_ = samples.back().megahertz;
    taken.insert(taken.end(), samples.begin(), samples.end());
    return samples;
  };
  Timing timing = measure::sample_until_tight(
      {.take = take, .tick = tick_, .jitter = jitter_of(clock, tick_), .rest = [&] { rest(goal.deadline); }}, goal);
  timing.floor *= floor;
  return timing;
}

// A few calls show how the work's kernels lie in time. Gives whether any overlap.
bool Stopwatch::look_at(const Subject& subject, const GpuRecords& records, Method& method) {
  constexpr std::size_t kMostCalls = 3;
  constexpr double kEnough = kMillisecond, kLongestHeldCall = 20 * kMillisecond;
  const double end = measure::now() + kEnough;
  std::vector<Sample> seen;
  while (seen.empty() || (seen.size() < kMostCalls && measure::now() < end))
    seen.push_back(rig_.take(subject, 1, Clock::concurrent_records, method.setting, &records).front());
  if (records.later_graphs().has_graph) throw GraphLaunched();
  method.all = seen;
  std::ranges::sort(seen, {}, &Sample::span);
  method.usual = seen[(seen.size() - 1) / 2];
  method.setting.hold = method.usual.calling > kLongestHeldCall ? 0 : method.setting.hold + 3 * method.usual.calling;
  return std::ranges::any_of(seen, &Sample::overlaps);
}

// Either kind of record can only add time: concurrent ones to each wave of blocks after the first, and serial ones
// about 0.3 µs to each kernel. Serial ones would also part kernels that overlap, and hang any that wait for each other.
Clock Stopwatch::choose_clock(const Subject& subject, const GpuRecords* records, Method& method) {
  constexpr double kLong = 50'000, kWorthItsPrecision = 100;
  constexpr std::size_t kTrials = 7;
  if (records == nullptr) return Clock::events;
  if (!subject.stream && look_at(subject, *records, method)) return Clock::concurrent_records;
  if (method.usual.threads <= threads_in_a_wave_) return Clock::concurrent_records;
  if (method.usual.busy > kLong * method.usual.kernels || method.usual.calling > kMillisecond)
    return Clock::serial_records;
  const auto by = [&](Clock clock) {
    std::vector<Sample> taken = rig_.take(subject, kTrials, clock, method.setting, records);
    std::ranges::sort(taken, {}, &Sample::busy);
    const Sample& middle = taken[kTrials / 2];
    return middle.busy - middle.kernels * empty_kernel_by(clock, subject, method.setting, records);
  };
  const double concurrent = by(Clock::concurrent_records);
  if (records->later_graphs().has_graph) throw GraphLaunched();
  return concurrent <= by(Clock::serial_records) + kWorthItsPrecision ? Clock::concurrent_records
                                                                      : Clock::serial_records;
}

// A few samples are enough to agree. A disagreement must survive full sampling, and then the events give the result.
void Stopwatch::cross_check(const Subject& subject, const measure::Goal& goal, Method& method, Timing& timing) {
  constexpr double kTimeToAgree = 2 * kMillisecond;
  const double each = std::max({timing.median, timing.span, method.usual.calling, 1.0});
  if (measure::now() + 2 * each > goal.deadline && 2 * each > kTimeToAgree) return;
  std::vector<Sample> taken;
  const auto by_events = [&](const measure::Goal& wanted) {
    taken.clear();
    Timing events = sample(subject, wanted, Clock::events, method.setting, nullptr, taken);
    const bool was_held = method.setting.hold != 0 && method.setting.outlasted == 0;
    method.witness = events.median;
    method.check = check_records(
        timing, events, subject.stream ? measure::slack_of_one_kernel() : slack_of_a_call(method.usual, was_held));
    return events;
  };
  const auto few = static_cast<std::size_t>(std::clamp(kTimeToAgree / each, 1.0, 7.0));
  by_events({.precision = 1, .fewest = few, .most = few});
  if (method.check == Check::agrees) return;
  measure::Goal fully = goal;
  fully.deadline = std::max(goal.deadline, measure::now() + 3 * kTimeToAgree);
  Timing events = by_events(fully);
  if (method.check == Check::agrees) return;

  method.clock = Clock::events;
  method.witness = timing.median;
  method.latest = std::move(taken);
  for (Sample& recorded : method.all) recorded.busy += events.median - timing.median;
  timing = events;
}

// Processes take turns of about 2 ms, so most samples of shorter work are whole. A thread that watches the timer sees
// the others' turns as jumps.
void Stopwatch::look_for_neighbours(Timing& timing) {
  constexpr double kMayLoseATurn = 1.5 * kMillisecond, kGlance = 3 * kMillisecond, kWatch = 20 * kMillisecond;
  constexpr double kWorthTelling = 0.05;
  constexpr std::size_t kUpperQuartile = 15;
  if (timing.quantiles[kUpperQuartile] < kMayLoseATurn || rig_.watch(kGlance).lost == 0) return;
  const ClockReading reading = rig_.watch(kWatch);
  const double share = static_cast<double>(reading.lost) / static_cast<double>(reading.nanoseconds + reading.lost);
  if (share > kWorthTelling) measure::allow_for_neighbours(timing, share);
}

// The host cannot keep the GPU busy with shorter work, and fewer threads leave most of it idle.
bool Stopwatch::may_reach_power_limit(const Timing& timing, const Method& method) const {
  constexpr double kShortest = 15'000, kFewestThreadsOnEach = 64;
  const double threads = method.all.back().threads;  // 0 if unknown
  return timing.median >= kShortest && timing.neighbours == 0 &&
         (threads == 0 ? method.all.back().transfers == 0
                       : threads >= kFewestThreadsOnEach * device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
}

Timing Stopwatch::time(const Subject& subject, const measure::Goal& goal, const GpuRecords* records, Method& method) {
  const double start = measure::now();
  rig_.prepare(subject.warm);
  megahertz_ = megahertz_in(rig_.watch());
  rest(goal.deadline);
  if (records != nullptr) calibrate(*records);
  const bool is_first = !method.clock;
  if (is_first) method.clock = choose_clock(subject, records, method);

  const Clock clock = method.clock.value();
  method.latest.clear();
  Timing timing = sample(subject, goal, clock, method.setting, records, method.latest);
  for (Sample each : method.latest) {
    if (clock == Clock::events && !method.all.empty()) each.fingerprint = method.all.back().fingerprint;
    method.all.push_back(each);
  }
  if (is_first && clock != Clock::events) cross_check(subject, goal, method, timing);

  if (method.clock == Clock::serial_records) timing.span = timing.median + method.usual.span - method.usual.busy;
  if (method.clock == Clock::events) timing.kernels = method.usual.kernels;
  timing.check = method.check;
  timing.witness = method.witness;
  timing.by_events = records == nullptr && method.check != Check::graph;
  timing.rated_megahertz = static_cast<std::uint32_t>(rated_megahertz_);
  measure::allow_for_other_runs(timing, method.clock != Clock::concurrent_records);
  look_for_neighbours(timing);
  if (goal.load == measure::Load::sustained ||
      (goal.load == measure::Load::both && may_reach_power_limit(timing, method))) {
    rest(goal.deadline);
    add_sustained(timing, {[&](std::size_t runs) { return rig_.burst(subject, runs, method.setting); }}, goal);
  }
  timing.sampling = measure::now() - start;
  return timing;
}

}  // namespace kerntime::sampling
