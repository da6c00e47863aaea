#include "probe/window.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "probe/process.hpp"
#include "wire/environment.hpp"
#include "wire/window.hpp"

namespace kerntime::probe::window {

constinit bool detail::limited = false;

namespace {

using wire::kNever;
using wire::Op;

constinit std::int64_t earliest = 0, length = 0;
constinit bool by_profiler = false;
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

bool makes_or_releases(Op op) {
  return op == Op::start_up || op == Op::end_context || op == Op::create_graph || op == Op::change_graph ||
         op == Op::change_node || op == Op::create_stream || op == Op::create_event || op == Op::allocate ||
         op == Op::free || op == Op::share || op == Op::external_order;
}

}  // namespace

void configure() {
  earliest = wire::number_in(wire::kWindowFromVariable);
  detail::limited = earliest != 0;
  length = wire::number_in(wire::kWindowLengthVariable);
  by_profiler = std::getenv(wire::kWindowProfilerVariable) != nullptr;
  range_name << wire::variable(wire::kWindowRangeVariable);
  if (is_limited() && !by_profiler && range_name.empty()) open_at(earliest);
}

__attribute__((noinline)) bool detail::admits(Op op) {
  const std::int64_t time = monotonic_now();
  return time < closes && (time >= opens || makes_or_releases(op));
}

bool is_near(std::int64_t start, std::int64_t end) {
  return !is_limited() || (end >= opens && start - wire::kWindowGrace <= closes);
}

bool is_over() { return closes != kNever && monotonic_now() > closes + wire::kWindowGrace; }

void announce() {
  if (!is_limited() || !recording()) return;
  ProcessLog()->append(wire::Window{.opens = opens, .closes = closes});
  Path name;
  leave_marker((name << wire::kWindowMarkerPrefix << getpid() << "." << closes.load()).view());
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
