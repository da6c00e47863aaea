#include "sampling/rig.hpp"

#include <algorithm>
#include <atomic>

namespace kerntime::sampling {
namespace {

using measure::Sample;

constexpr unsigned kFlushThreads = 512;
constexpr const char* kForClocks = "note the GPU's clock";

class Event {
 public:
  explicit Event(unsigned flags = CU_EVENT_DEFAULT) { CU(cuEventCreate, &handle_, flags); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { destroy_(handle_); }

  [[nodiscard]] CUevent handle() const { return handle_; }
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

void order(const Subject& subject, const Setting& setting) {
  if (!subject.stream) wait_for_all(setting.other_contexts);
}

void set_up(const Subject& subject, const Setting& setting) {
  if (!subject.set_up) return;
  order(subject, setting);
  subject.set_up();
  order(subject, setting);
}

double time_of_call(const Subject& subject) {
  const double called = measure::now();
  subject.run();
  return measure::now() - called;
}

}  // namespace

void wait_for_all(const std::vector<CUcontext>& other_contexts) {
  for (CUcontext other : other_contexts) {
    CU(cuCtxPushCurrent, other);
    const CUresult result = KERNTIME_ENTRY(cuCtxSynchronize)();
    CU(cuCtxPopCurrent, &other);
    check("cuCtxSynchronize", result);
  }
  CU(cuCtxSynchronize);
}

// Twice the cache's size leaves nothing in it: reading four times as much gave the same times.
Rig::Rig()
    : flushed_bytes_(std::size_t{2} * device_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
      flushing_blocks_(device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                       device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / kFlushThreads) {
  constexpr int kFirstWithContextEvents = 12050;
  int version = 0;
  CU(cuDriverGetVersion, &version);
  can_join_streams_ = version >= kFirstWithContextEvents;
  for (CUstream* stream : {&own_stream_, &stream_for_empty_}) CU(cuStreamCreate, stream, CU_STREAM_NON_BLOCKING);
}

void Rig::prepare(bool warm) {
  if (!warm) flushed_ = flush_.reserve(flushed_bytes_, "empty the L2 cache; a warm measurement does without");
}

void Rig::open(CUstream stream, bool warm) const {
  gpu_.launch(Kernel::open, warm ? 1 : flushing_blocks_, kFlushThreads, stream, flushed_,
              std::uint64_t{warm ? 0 : flushed_bytes_ / 16});
}

void Rig::close(CUstream stream, Marks& marks, std::uint64_t length) const {
  gpu_.launch(Kernel::close, 1, 1, stream, &marks.clock, length);
}

ClockReading Rig::watch(double length) {
  Marks& marks = marks_.rows<Marks>(1, kForClocks).front();
  close(CU_STREAM_LEGACY, marks, static_cast<std::uint64_t>(length));
  CU(cuCtxSynchronize);
  return marks.clock;
}

Subject Rig::empty_like(const Subject& subject, const Setting& setting) const {
  CUstream stream = subject.stream.value_or(setting.in_legacy_stream ? CU_STREAM_LEGACY : stream_for_empty_);
  return {.run = [this, stream] { gpu_.launch(Kernel::empty, 1, 1, stream); },
          .stream = subject.stream,
          .warm = subject.warm};
}

std::vector<Sample> Rig::by_records(const Subject& subject, std::span<Marks> marks, Clock clock, const Setting& setting,
                                    const GpuRecords& records) const {
  CUstream stream = subject.stream.value_or(CU_STREAM_LEGACY);
  std::vector<double> calling;
  std::vector<Sample> samples = records.samples_of(clock, [&](const GpuRecords::Mark& mark) {
    for (Marks& each : marks) {
      set_up(subject, setting);
      if (!subject.warm) demote_persisting_lines();
      mark([&] { open(stream, subject.warm); });
      order(subject, setting);
      calling.push_back(time_of_call(subject));
      order(subject, setting);
      mark([&] { close(stream, each); });
    }
    CU(cuCtxSynchronize);
  });
  if (samples.size() != marks.size()) throw Error("CUPTI lost the records of some samples");
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (subject.set_up) samples[i].outside = 0;  // it cannot be told from the set-up's work
    samples[i].calling = calling[i];
  }
  return samples;
}

// Every stream of the context waits for the first event, and the second waits for them all. Where the driver cannot do
// that, the host waits instead.
std::vector<Sample> Rig::by_events(const Subject& subject, std::span<Marks> marks, Setting& setting) const {
  CUstream stream = subject.stream.value_or(setting.in_legacy_stream ? CU_STREAM_LEGACY : own_stream_);
  const bool joins = !subject.stream && can_join_streams_ && setting.other_contexts.empty();
  if (!subject.stream && !joins) setting.hold = 0;
  CUcontext context = nullptr;
  CU(cuCtxGetCurrent, &context);
  const Event start;
  const Event stop;
  const Event all_done(CU_EVENT_DISABLE_TIMING);
  std::vector<Sample> samples;
  for (Marks& each : marks) {
    set_up(subject, setting);
    if (!subject.warm) demote_persisting_lines();
    each.hold = {};
    open(stream, subject.warm);
    gpu_.launch(Kernel::hold, 1, 1, stream, &each.hold, static_cast<std::uint64_t>(setting.hold));
    if (!joins) order(subject, setting);
    CU(cuEventRecord, start.handle(), stream);
    if (joins) CU(cuCtxWaitEvent, context, start.handle());
    const double calling = time_of_call(subject);
    if (joins) CU(cuCtxRecordEvent, context, all_done.handle());
    joins ? CU(cuStreamWaitEvent, stream, all_done.handle(), 0) : order(subject, setting);
    CU(cuEventRecord, stop.handle(), stream);
    close(stream, each);
    std::atomic_ref(each.hold.released).store(1);
    CU(cuCtxSynchronize);
    samples.push_back({.busy = stop.since(start), .starts = 1, .calling = calling});
    samples.back().span = samples.back().busy;
    setting.outlasted = each.hold.ran_out != 0 ? setting.outlasted + 1 : 0;
    if (setting.outlasted > 1) setting.hold = 0;  // once, the host may only have been interrupted
  }
  return samples;
}

std::vector<Sample> Rig::take(const Subject& subject, std::size_t count, Clock clock, Setting& setting,
                              const GpuRecords* records) {
  if (subject.before_batch) subject.before_batch(count);
  const std::span marks = marks_.rows<Marks>(count, kForClocks);
  std::vector<Sample> samples = clock == Clock::events ? by_events(subject, marks, setting)
                                                       : by_records(subject, marks, clock, setting, *records);
  for (std::size_t i = 0; i < count; ++i) samples[i].megahertz = megahertz_in(marks[i].clock);
  return samples;
}

measure::Burst Rig::burst(const Subject& subject, std::size_t runs, const Setting& setting) {
  if (subject.before_batch) subject.before_batch(runs);
  Marks& marks = marks_.rows<Marks>(1, kForClocks).front();
  const double start = measure::now();
  for (std::size_t i = 0; i < runs; ++i) {
    set_up(subject, setting);
    subject.run();
  }
  order(subject, setting);
  close(subject.stream.value_or(CU_STREAM_LEGACY), marks);
  CU(cuCtxSynchronize);
  return {(measure::now() - start) / static_cast<double>(runs), megahertz_in(marks.clock)};
}

}  // namespace kerntime::sampling
