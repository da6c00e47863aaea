#include "sampling/gpu_records.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "sampling/gpu.hpp"

namespace kerntime::sampling {
namespace {

constexpr std::size_t kBufferBytes = 1 << 18;

struct Work {
  enum class Kind : std::uint8_t { open, close, kernel, other } kind;
  std::uint32_t device;
  std::uint32_t correlation;
  std::uint64_t start, end;
  std::uint64_t name = 0;  // a hash
  double threads = 0;
};

// CUPTI's buffer callbacks take no argument of ours, and may come on a thread of its own.
std::mutex lock;
std::vector<Work> finished;

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *bytes = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

template <class Record>
Work& keep(const CUpti_Activity* any) {
  const auto& record = *reinterpret_cast<const Record*>(any);
  return finished.emplace_back(
      Work{Work::Kind::other, record.deviceId, record.correlationId, record.start, record.end});
}

void keep_kernel(const CUpti_Activity* any) {
  const auto& record = *reinterpret_cast<const KernelRecord*>(any);
  const std::string_view name = record.name != nullptr ? record.name : "";
  const auto is = [&](Kernel ours) { return name == kKernelNames[static_cast<std::size_t>(ours)]; };
  Work& work = keep<KernelRecord>(any);
  work.kind = is(Kernel::open) ? Work::Kind::open : (is(Kernel::close) ? Work::Kind::close : Work::Kind::kernel);
  work.name = std::hash<std::string_view>{}(name);
  work.threads = measure::room_taken(1.0 * record.gridX * record.gridY * record.gridZ,
                                     1.0 * record.blockX * record.blockY * record.blockZ);
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t used) {
  const std::lock_guard guard(lock);
  for (CUpti_Activity* record = nullptr; cupti().next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || record->kind == CUPTI_ACTIVITY_KIND_KERNEL)
      keep_kernel(record);
    if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) keep<CopyRecord>(record);
    if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) keep<PeerCopyRecord>(record);
    if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) keep<MemsetRecord>(record);
  }
  std::free(buffer);
}

// Records are on only while this lives, so the program's other launches cost what they always do.
class Enabled {
 public:
  explicit Enabled(Clock clock)
      : kinds_{clock == Clock::serial_records ? CUPTI_ACTIVITY_KIND_KERNEL : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
               CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET} {
    for (const CUpti_ActivityKind kind : kinds_) require(cupti().enable(kind));
  }
  Enabled(const Enabled&) = delete;
  Enabled& operator=(const Enabled&) = delete;
  ~Enabled() {
    for (const CUpti_ActivityKind kind : kinds_) cupti().disable(kind);
    cupti().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }

 private:
  std::array<CUpti_ActivityKind, 4> kinds_;
};

std::vector<Work> take_finished() {
  const std::lock_guard guard(lock);
  return std::exchange(finished, {});
}

// In the order of their starts.
std::vector<Work> work_of(Clock clock, const std::function<void()>& submit) {
  take_finished();  // those of a batch that threw
  {
    const Enabled enabled(clock);
    submit();
  }
  std::vector<Work> all = take_finished();
  std::ranges::stable_sort(all, {}, &Work::start);
  return all;
}

// Only the current GPU is waited for and has its cache emptied, so another's kernels would give a wrong time.
void require_one_gpu(const std::vector<Work>& all) {
  const auto opening = std::ranges::find(all, Work::Kind::open, &Work::kind);
  if (opening == all.end()) return;
  for (const Work& work : all) {
    if (work.kind != Work::Kind::kernel || work.device == opening->device) continue;
    throw Error("a kernel ran on GPU " + std::to_string(work.device) + " while GPU " + std::to_string(opening->device) +
                " was being timed. Make the GPU that the work uses the current one");
  }
}

// The timed work may have a kernel with a marker's name. Ours are then known by their launches.
void demote_namesakes(std::vector<Work>& all, std::size_t markers, std::vector<std::uint32_t> launches) {
  const auto is_marker = [](const Work& work) {
    return work.kind == Work::Kind::open || work.kind == Work::Kind::close;
  };
  if (static_cast<std::size_t>(std::ranges::count_if(all, is_marker)) <= markers) return;
  std::ranges::sort(launches);
  for (Work& work : all) {
    if (is_marker(work) && !std::ranges::binary_search(launches, work.correlation)) work.kind = Work::Kind::kernel;
  }
}

std::vector<measure::Sample> samples_in(const std::vector<Work>& all) {
  std::vector<measure::Sample> samples;
  bool open = false;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  double outside = 0;
  for (const Work& work : all) {
    if (work.kind == Work::Kind::open || work.kind == Work::Kind::close) {
      open = work.kind == Work::Kind::open;
      if (open) samples.emplace_back();
      first = last = 0;
    } else if (open) {
      measure::Sample& sample = samples.back();
      if (first == 0) first = work.start;
      ++(work.kind == Work::Kind::kernel ? sample.kernels : sample.transfers);
      sample.threads = std::max(sample.threads, work.threads);
      sample.overlaps |= work.start < last;
      if (work.kind == Work::Kind::kernel && work.start >= last) ++sample.starts;
      if (work.end > last) sample.busy += static_cast<double>(work.end - std::max(last, work.start));
      last = std::max(last, work.end);
      sample.span = static_cast<double>(last - first);
      sample.fingerprint += work.name;
    } else if (work.kind == Work::Kind::kernel) {
      outside += static_cast<double>(work.end - work.start);
    }
  }
  if (!samples.empty()) samples.back().outside = outside;
  return samples;
}

// A reading of CUPTI's clock, between two of the host's.
struct Moment {
  double before = measure::now();
  std::uint64_t time = [] {
    std::uint64_t now = 0;
    require(cupti().timestamp(&now));
    return now;
  }();
  double after = measure::now();
};

}  // namespace

GpuRecords::GpuRecords(std::function<void(std::string_view)> on_module) : CuptiClient(std::move(on_module)) {
  require(cupti().register_buffers(give_buffer, take_buffer));
}

// CUPTI's own readings may or may not follow the clock of its records. If they do, their rate gives a strange clock
// away, and if they do not, the distance between the two does.
void GpuRecords::require_nanoseconds(const std::function<void()>& submit) const {
  constexpr double kRateError = 0.1, kDay = 86'400 * measure::kSecond;
  const Moment first;
  const std::vector<Work> all = work_of(Clock::concurrent_records, submit);
  const Moment last;
  if (all.empty()) throw Error("CUPTI gave no record of a kernel");
  const auto passed = static_cast<double>(last.time - first.time);
  if (passed < (last.before - first.after) * (1 - kRateError) ||
      passed > (last.after - first.before) * (1 + kRateError) ||
      std::abs(static_cast<double>(all.back().start) - static_cast<double>(last.time)) > kDay) {
    throw Error("another profiler has left CUPTI on a clock of its own");
  }
}

std::vector<measure::Sample> GpuRecords::samples_of(Clock clock, const std::function<void(const Mark&)>& submit) const {
  std::size_t markers = 0;
  std::vector<std::uint32_t> launches;
  const Mark mark = [&](const std::function<void()>& launch) {
    note_launches(launch, launches);
    ++markers;
  };
  std::vector<Work> all = work_of(clock, [&] { submit(mark); });
  demote_namesakes(all, markers, std::move(launches));
  require_one_gpu(all);
  return samples_in(all);
}

}  // namespace kerntime::sampling
