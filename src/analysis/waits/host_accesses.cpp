#include "analysis/waits/host_accesses.hpp"

#include "base/names.hpp"

namespace kerntime {

using namespace std::chrono_literals;

namespace {

// If the launch has just enough blocks for one thread to each element of `length` bytes, what its full blocks cover.
std::uint64_t covered_by_threads(const Trace& trace, CallId launch, std::uint64_t length) {
  const ShapeId id = trace.shape_of(trace.calls[launch]);
  if (!id || !trace.shapes[id].kernel) return 0;
  const Shape& shape = trace.shapes[id];
  const std::optional<std::size_t> element = element_size(trace.text(shape.kernel));
  const bool linear = threads_in(shape) == 1.0 * shape.grid[0] * shape.block[0];
  const std::uint64_t block_bytes = element.value_or(0) * shape.block[0];
  if (!linear || block_bytes == 0 || (length + block_bytes - 1) / block_bytes != shape.grid[0]) return 0;
  return (shape.grid[0] - std::uint64_t{1}) * block_bytes;
}

}  // namespace

Use use_by_host(const Trace& trace, CallId access) {
  const Call& call = trace.calls[access];
  const Transfer& transfer = trace.transfers[call.about<Transfer>()];
  return {access, transfer.to.address, transfer.to.address + (call.has(CallFlag::whole_range) ? transfer.bytes : 1),
          call.has(CallFlag::writes)};
}

bool is_judgeable(const Facts& facts, CallId access) {
  return !facts.trace.calls[access].has(CallFlag::unwatched) && facts.sites.is_placed(access) &&
         !facts.sites.origin(access).in_driver;
}

bool is_polling(const Facts& facts, CallId access, CallId work) {
  const Call& call = facts.trace.calls[access];
  if (call.has(CallFlag::writes) || call.has(CallFlag::whole_range)) return false;
  const Origin& origin = facts.sites.origin(access);
  if (origin.spins) return true;

  // Or the thread did nothing more for a long time, and came back just as the work ended. A loop may sleep past that.
  const std::optional<Span> gpu = facts.timeline.on_gpu(work);
  const CallId next = facts.timeline.next(access);
  if (!gpu || !next || gpu->end - call.enter < 500us) return false;
  const Time resumed = facts.trace.calls[next].enter;
  return resumed > gpu->end - (gpu->end - call.enter) / 10 && (origin.in_loop_condition || resumed < gpu->end + 200us);
}

// The host may rightly work on the rest of an array whose first part a kernel has. So only its start counts, and a
// look at its very end, unless the grid was made to fit the whole array.
bool is_likely_reached(const Trace& trace, const Use& pointer, std::uint64_t part_end, const Use& access) {
  constexpr std::uint64_t kFewElements = 16;
  const std::uint64_t length = part_end - pointer.start;
  if (access.start <= pointer.start) return pointer.start < access.end;
  if (access.start >= part_end) return false;
  return access.start - pointer.start < std::max(length / 8, kFewElements) ||
         (!access.writes && part_end - access.start <= kFewElements) ||
         access.start - pointer.start < covered_by_threads(trace, pointer.call, length);
}

}  // namespace kerntime
