#include "probe/window.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "probe/process.hpp"
#include "wire/blocks.hpp"
#include "wire/environment.hpp"
#include "wire/window.hpp"

namespace kerntime::probe::window {

constinit std::atomic<bool> detail::limited{false};

namespace {

using wire::kNever;
using wire::Op;

constinit std::int64_t earliest = 0, length = 0;
constinit bool by_profiler = false, blocks_only = false;
constinit std::atomic<int> open_blocks{0}, pauses{0};
constinit Path range_name;
constinit std::atomic<std::int64_t> opens{kNever}, closes{kNever};
constinit std::atomic<std::uint64_t> started_range{0};
constinit thread_local std::uint32_t pushed_depth = 0;  // of ranges, from the window's own inward

// Only the first signal after the delay counts.
bool open_at(std::int64_t time) {
  std::int64_t never = kNever;
  if (time < earliest || !opens.compare_exchange_strong(never, time)) return false;
  if (length != 0) closes = time + length;
  return true;
}

bool open_now() {
  if (!open_at(monotonic_now())) return false;
  announce();
  return true;
}

void close_now() {
  const std::int64_t time = monotonic_now();
  if (opens == kNever || time >= closes) return;
  closes = time;
  announce();
}

}  // namespace

void configure() {
  earliest = wire::number_in(wire::kWindowFromVariable);
  blocks_only = wire::number_in(wire::kBlocksOnlyVariable) != 0;
  detail::limited = is_set() || blocks_only;
  length = wire::number_in(wire::kWindowLengthVariable);
  by_profiler = std::getenv(wire::kWindowProfilerVariable) != nullptr;
  range_name << wire::variable(wire::kWindowRangeVariable);
  if (is_set() && !by_profiler && range_name.empty()) open_at(earliest);
}

bool is_set() { return earliest != 0; }

__attribute__((noinline)) bool detail::admits(Op op) {
  const std::int64_t time = monotonic_now();
  const bool is_open = pauses == 0 && (!blocks_only || open_blocks != 0) && (!is_set() || time >= opens);
  return time < closes && (is_open || wire::makes_or_releases(op));
}

bool is_near(std::int64_t start, std::int64_t end) {
  return is_set() ? end >= opens && start - wire::kWindowGrace <= closes
                  : !blocks_only || (open_blocks != 0 && end >= opens);
}

bool is_over() { return closes != kNever && monotonic_now() > closes + wire::kWindowGrace; }

void announce() {
  if (!is_set() || !recording()) return;
  ProcessLog()->append(wire::Window{.opens = opens, .closes = closes});
  Path name;
  leave_marker((name << wire::kWindowMarkerPrefix << getpid() << "." << closes.load()).view());
}

void open_block() {
  if (++open_blocks == 1) opens = monotonic_now();
}

void close_block() { --open_blocks; }

void pause() {
  ++pauses;
  detail::limited = true;
}

void resume() {
  if (--pauses == 0) detail::limited = is_set() || blocks_only;
}

void profiler_started() {
  if (by_profiler) open_now();
}

void profiler_stopped() {
  if (by_profiler) close_now();
}

void range_opened(std::uint64_t id, const char* name) {
  if (id == 0 && pushed_depth != 0) ++pushed_depth;
  if (range_name.empty() || name == nullptr || range_name.view() != name || !open_now()) return;
  started_range = id;
  if (id == 0) pushed_depth = 1;
}

void range_closed(std::uint64_t id) {
  if (id != 0 ? id == started_range : pushed_depth != 0 && --pushed_depth == 0) close_now();
}

}  // namespace kerntime::probe::window
