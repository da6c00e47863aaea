#include "sampling/stopwatch.hpp"

#include <algorithm>
#include <cmath>

#include "sampling/kernels.hpp"

namespace kerntime::sampling {
namespace {

constexpr unsigned kFlushThreads = 512;
constexpr std::uint64_t kHoldForEvents = 50'000;
constexpr const char* kForClocks = "note the GPU's clock";

class Event {
 public:
  Event() { CU(cuEventCreate, &handle_, CU_EVENT_DEFAULT); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { destroy_(handle_); }

  void record(CUstream stream) const { CU(cuEventRecord, handle_, stream); }
  [[nodiscard]] double since(const Event& start) const {
    float milliseconds = 0;
    CU(cuEventElapsedTime, &milliseconds, start.handle_, handle_);
    return milliseconds * measure::kMillisecond;
  }

 private:
  decltype(&cuEventDestroy) destroy_ = KERNTIME_ENTRY(cuEventDestroy);
  CUevent handle_ = nullptr;
};

// Lines that a kernel loaded as evict_last would outlive the flush. No stream orders this call, and a GPU that cannot
// keep such lines refuses it.
void demote_persisting_lines() {
  CU(cuCtxSynchronize);
  KERNTIME_ENTRY(cuCtxResetPersistingL2Cache)();
}

}  // namespace

// Twice the cache's size leaves nothing in it: reading four times as much gave the same times.
Stopwatch::Stopwatch()
    : flushed_bytes_(std::size_t{2} * device_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
      flushing_blocks_(device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                       device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / kFlushThreads),
      rated_megahertz_(device_attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000) {
  ClockReading& reading = clocks_.rows<ClockReading>(1, kForClocks).front();
  gpu_.launch(Kernel::close, 1, 1, CU_STREAM_LEGACY, &reading);
  CU(cuCtxSynchronize);
  tick_ = static_cast<double>(reading.tick);
}

void Stopwatch::prepare(bool warm) {
  if (!warm) flushed_ = flush_.reserve(flushed_bytes_, "empty the L2 cache; a warm measurement does without");
}

void Stopwatch::open(CUstream stream, bool warm, std::uint64_t hold) const {
  gpu_.launch(Kernel::open, warm ? 1 : flushing_blocks_, kFlushThreads, stream, flushed_,
              std::uint64_t{warm ? 0 : flushed_bytes_ / 16}, hold);
}

std::vector<measure::Sample> Stopwatch::take(const Subject& subject, std::size_t count, const GpuRecords* records) {
  if (subject.before_batch) subject.before_batch(count);
  const std::span clocks = clocks_.rows<ClockReading>(count, kForClocks);
  const std::vector<Event> events(records != nullptr ? 0 : 2 * count);
  CUstream stream = subject.stream.value_or(CU_STREAM_LEGACY);
  const auto order = [&] {
    if (!subject.stream) CU(cuCtxSynchronize);
  };
  std::vector<double> calling(count);
  const auto submit = [&](const GpuRecords::Mark& mark) {
    for (std::size_t i = 0; i < count; ++i) {
      if (subject.set_up) subject.set_up();
      if (subject.set_up) order();
      if (!subject.warm) demote_persisting_lines();
      mark([&] { open(stream, subject.warm, events.empty() ? 0 : kHoldForEvents); });
      order();
      if (!events.empty()) events[2 * i].record(stream);
      const double called = measure::now();
      subject.run();
      calling[i] = measure::now() - called;
      order();
      if (!events.empty()) events[2 * i + 1].record(stream);
      mark([&] { gpu_.launch(Kernel::close, 1, 1, stream, &clocks[i]); });
      if (subject.set_up) order();
    }
    CU(cuCtxSynchronize);
  };

  std::vector<measure::Sample> samples(count);
  if (records != nullptr) {
    samples = records->samples_of(submit);
    if (samples.size() != count) throw Error("CUPTI lost the records of some samples");
  } else {
    submit([](const std::function<void()>& launch) { launch(); });
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (!events.empty()) samples[i] = {.busy = events[2 * i + 1].since(events[2 * i]), .starts = 1};
    if (subject.set_up) samples[i].outside = 0;  // it cannot be told from the set-up's work
    samples[i].calling = calling[i];
    samples[i].megahertz = 1000 * static_cast<double>(clocks[i].cycles) / static_cast<double>(clocks[i].nanoseconds);
  }
  if (subject.taken != nullptr) subject.taken->insert(subject.taken->end(), samples.begin(), samples.end());
  return samples;
}

measure::Timing Stopwatch::sample(const Subject& subject, const measure::Goal& goal, const GpuRecords* records) {
  return measure::sample_until_tight({[&](std::size_t count) { return take(subject, count, records); }, tick_}, goal);
}

// An empty kernel's time goes with the clock, so it is measured again when that has moved.
double Stopwatch::floor_for(const Subject& subject, const GpuRecords* records, std::uint32_t megahertz) {
  measure::Timing& floor = floors_[{subject.warm, subject.stream.has_value(), records != nullptr}];
  if (floor.samples == 0 || std::abs(1.0 * floor.megahertz - megahertz) > 0.02 * megahertz) {
    const Subject empty{.run = [&] { gpu_.launch(Kernel::empty, 1, 1, subject.stream.value_or(CU_STREAM_LEGACY)); },
                        .stream = subject.stream,
                        .warm = subject.warm};
    floor = sample(empty, {.fewest = 31, .patience = 3 * measure::kMillisecond}, records);
  }
  return floor.median;
}

measure::Timing Stopwatch::time(const Subject& subject, const measure::Goal& goal, const GpuRecords* records) {
  const double start = measure::now();
  prepare(subject.warm);
  measure::Timing timing = sample(subject, goal, records);
  timing.floor *= floor_for(subject, records, timing.megahertz);
  timing.rated_megahertz = rated_megahertz_;
  timing.by_events = records == nullptr;
  timing.sampling = measure::now() - start;
  return timing;
}

}  // namespace kerntime::sampling
