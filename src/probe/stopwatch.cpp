#include "probe/stopwatch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "probe/system.hpp"

namespace kerntime::probe {
namespace {

constexpr std::uint64_t kLongestCount = 1 << 18;      // cycles from one real reading to the next
constexpr std::uint64_t kShortestBaseline = 1 << 24;  // cycles over which the rate is measured
constexpr std::uint64_t kSlowestReading = 1 << 9;     // a slower one was interrupted, and pairs with no cycle

constinit std::atomic<bool> trusted{false};

struct Anchor {
  std::uint64_t cycle;
  std::int64_t time;
};

struct ThreadClock {
  Anchor latest, baseline;
  double nanoseconds_per_cycle;  // 0 until measured
  std::int64_t last_answer;
};
constinit thread_local ThreadClock state{};

__attribute__((noinline)) std::int64_t read_and_anchor() {
  const std::uint64_t before = processor::read_cycles();
  const std::int64_t time = monotonic_now();
  const Anchor anchor{processor::read_cycles(), time};
  if (anchor.cycle - before > kSlowestReading) return time;

  state.latest = anchor;
  if (const std::uint64_t cycles = anchor.cycle - state.baseline.cycle; cycles >= kShortestBaseline) {
    // After a long pause, the machine may have slept, which stops one clock and not the other.
    const bool usable = state.baseline.cycle != 0 && cycles < 4 * kShortestBaseline;
    if (usable)
      state.nanoseconds_per_cycle = static_cast<double>(time - state.baseline.time) / static_cast<double>(cycles);
    state.baseline = anchor;
  }
  return time;
}

}  // namespace

void trust_cycle_counter_if_kernel_does() {
  const int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  std::array<char, 8> name{};
  trusted = read(file, name.data(), name.size() - 1) > 0 && processor::may_count_cycles(name.data());
  close(file);
}

std::uint64_t cycle_count() { return trusted.load(std::memory_order_relaxed) ? processor::read_cycles() : 0; }

std::int64_t time_at(std::uint64_t cycle) {
  if (cycle == 0) return monotonic_now();
  const std::uint64_t cycles = cycle - state.latest.cycle;
  const std::int64_t time = cycles < kLongestCount && state.nanoseconds_per_cycle != 0
                                ? state.latest.time + static_cast<std::int64_t>(static_cast<std::int32_t>(cycles) *
                                                                                state.nanoseconds_per_cycle)
                                : read_and_anchor();
  return state.last_answer = std::max(time, state.last_answer);
}

std::uint32_t nanoseconds_between(std::uint64_t first_cycle, std::uint64_t last_cycle) {
  const std::uint64_t cycles = last_cycle - first_cycle;
  if (first_cycle == 0 || cycles >= kLongestCount) return 0;
  return static_cast<std::uint32_t>(static_cast<double>(cycles) * state.nanoseconds_per_cycle);
}

}  // namespace kerntime::probe
