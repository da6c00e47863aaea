// Linux shows where a sleeping thread is. For one that runs, a timer of perf's is armed for a single interrupt, so the
// thread pays nothing between samples.
#include "runner/sampler/thread_snapshots.hpp"

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <fstream>
#include <iterator>
#include <sstream>
#include <utility>
#include <vector>

#include "measure/elf_image.hpp"

namespace kerntime {

using measure::record_at;

namespace {

constexpr std::size_t kStackBytes = 24 << 10;

std::size_t ring_bytes() { return static_cast<std::size_t>(std::max(32 << 10, getpagesize())); }
std::size_t mapped_bytes() { return static_cast<std::size_t>(getpagesize()) + ring_bytes(); }

// A record has the registers in the order of their numbers, and then the stack between two counts of its bytes.
std::optional<ThreadSnapshot> snapshot_in(std::string_view record) {
  constexpr std::size_t kWord = 8, kRegistersAt = 2 * kWord;
  const std::size_t stack_at = kRegistersAt + (std::popcount(processor::kSampledRegisters) + 1) * kWord;
  if (record_at<perf_event_header>(record, 0).type != PERF_RECORD_SAMPLE || record.size() < stack_at ||
      record_at<std::uint64_t>(record, kWord) != PERF_SAMPLE_REGS_ABI_64)
    return std::nullopt;
  const auto filled = record_at<std::uint64_t>(record, stack_at + record_at<std::uint64_t>(record, stack_at - kWord));
  return ThreadSnapshot{processor::sampled_registers(record.substr(kRegistersAt)),
                        std::string(record.substr(stack_at, filled))};
}

}  // namespace

ThreadSnapshots::~ThreadSnapshots() {
  if (ring_ != nullptr) munmap(ring_, mapped_bytes());
}

std::string ThreadSnapshots::system_call() const {
  std::string line;
  std::ifstream file(fmt::format("/proc/{}/task/{}/syscall", pid_, tid_));
  std::getline(file, line);
  return line;
}

bool ThreadSnapshots::open_timer() {
  constexpr std::uint64_t kNanoseconds = 200'000;  // it repeats at this rate for as long as the thread is in the kernel
  perf_event_attr wanted{.type = PERF_TYPE_SOFTWARE, .size = sizeof wanted, .config = PERF_COUNT_SW_TASK_CLOCK};
  wanted.sample_period = kNanoseconds;
  wanted.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = processor::kSampledRegisters;
  wanted.sample_stack_user = kStackBytes;
  wanted.disabled = wanted.exclude_kernel = wanted.exclude_hv = 1;
  wanted.wakeup_events = 1;
  const auto number = static_cast<int>(syscall(SYS_perf_event_open, &wanted, tid_, -1, -1, PERF_FLAG_FD_CLOEXEC));
  void* pages = number < 0 ? MAP_FAILED : mmap(nullptr, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, number, 0);
  if (pages != MAP_FAILED) {
    ring_ = static_cast<perf_event_mmap_page*>(pages);
  } else if (errno != ESRCH) {
    refusal_ = fmt::format("perf_event_open: {}", std::strerror(errno));
  }
  timer_ = Descriptor(number);
  return ring_ != nullptr;
}

std::optional<ThreadSnapshot> ThreadSnapshots::take_running() {
  constexpr int kMillisecondsToWait = 10;  // a thread that waits for a core, or is in the kernel, stays on its line
  if (ring_ == nullptr && (!refusal_.empty() || !open_timer())) return std::nullopt;
  ioctl(timer_.number(), std::exchange(is_armed_, true) ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_REFRESH, 1);
  pollfd ready{.fd = timer_.number(), .events = POLLIN};
  poll(&ready, 1, kMillisecondsToWait);
  ioctl(timer_.number(), PERF_EVENT_IOC_DISABLE, 0);

  const std::uint64_t head = std::atomic_ref(ring_->data_head).load(std::memory_order_acquire);
  const char* data = reinterpret_cast<const char*>(ring_) + getpagesize();
  const std::size_t start = ring_->data_tail % ring_bytes();
  const std::size_t bytes = std::min<std::size_t>(head - ring_->data_tail, ring_bytes());
  std::string records(data + start, std::min(bytes, ring_bytes() - start));
  records.append(data, bytes - records.size());
  std::atomic_ref(ring_->data_tail).store(head, std::memory_order_release);
  is_armed_ = records.empty();
  return snapshot_in(records);
}

std::optional<ThreadSnapshot> ThreadSnapshots::take() {
  const std::string call = system_call();
  std::istringstream line(call);
  const std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
  if (words.size() < 3) return take_running();
  const auto from_end = [&](std::size_t place) {
    return std::strtoull(words[words.size() - place].c_str(), nullptr, 0);
  };
  ThreadSnapshot asleep{{from_end(1), from_end(2)}, RemoteMemory(pid_).read(from_end(2), kStackBytes)};
  return system_call() == call ? std::optional(std::move(asleep)) : std::nullopt;
}

}  // namespace kerntime
