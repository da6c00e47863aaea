// The functions that the Sanitizer API makes a kernel call before its accesses. Their signatures are the API's.
#include "replay/patching/tables.hpp"

#if __CUDA_ARCH__ >= 700
namespace {

using kerntime::replay::CountedRow;
using kerntime::replay::CountTable;
using kerntime::replay::TouchTable;
using kerntime::replay::Word;
using kerntime::wire::Space;

constexpr int kGoOn = 0;
constexpr unsigned kReads = 1, kWrites = 2, kPrefetches = 8;     // an atomic has the first two
enum Touch : unsigned { kRead, kChanged, kRewritten, kAtomic };  // as in wire/watch.hpp

#define INLINE __device__ __forceinline__
#define PATCH extern "C" __device__ __noinline__ int

INLINE Word mixed(Word value) {
  value *= 0x9E3779B97F4A7C15ULL;
  value ^= value >> 32;
  return value * 0xD6E8FEB86659FD93ULL >> 16;
}

// An access is aligned to its size, so it lies within one sector.
INLINE void set_bytes(unsigned* sector, Word address, unsigned size) {
  const unsigned mask = (size < 32 ? (1U << size) - 1 : ~0U) << address % 32;
  if ((*static_cast<volatile unsigned*>(sector) & mask) != mask) atomicOr(sector, mask);
}

INLINE void touch(const TouchTable& table, Word address, unsigned size, Touch kind) {
  constexpr unsigned kMostProbes = 64;
  const Word key = 1 + address / TouchTable::kPageBytes * TouchTable::kKinds + kind;
  for (unsigned probe = 0; probe < kMostProbes; ++probe) {
    const Word slot = (mixed(key) + probe) & (table.slots - 1);
    Word held = static_cast<volatile Word*>(table.keys)[slot];
    if (held == 0) held = atomicCAS(&table.keys[slot], 0, key);
    if (held == 0 || held == key)
      return set_bytes(&table.bitmaps[(slot * TouchTable::kPageBytes + address % TouchTable::kPageBytes) / 32], address,
                       size);
  }
  table.keys[table.slots] = 1;
}

INLINE bool holds_already(const void* place, const void* value, unsigned size) {
  if (value == nullptr) return false;
  for (unsigned at = 0; at < size; ++at) {
    if (static_cast<const volatile char*>(place)[at] != static_cast<const char*>(value)[at]) return false;
  }
  return true;
}

// The threads of a warp that run an instruction together.
struct Request {
  unsigned lane, active;

  INLINE Request() : active(__activemask()) { asm("mov.u32 %0, %%laneid;" : "=r"(lane)); }
  INLINE bool leads(unsigned threads) const { return __ffs(threads) - 1 == lane; }
  INLINE unsigned alike(Word value) const { return __match_any_sync(active, value); }
  // One thread for each value.
  INLINE unsigned distinct(Word value) const { return __ballot_sync(active, leads(alike(value))); }
};

struct Cost {
  unsigned sectors, fewest_sectors, passes, fewest_passes;
};

INLINE Cost global_cost(const Request& request, Word address, unsigned size) {
  const unsigned bytes = __popc(request.distinct(address)) * size;
  return {static_cast<unsigned>(__popc(request.distinct(address / 32))), (bytes + 31) / 32,
          static_cast<unsigned>(__popc(request.distinct(address / 128))), (bytes + 127) / 128};
}

// Local memory interleaves the threads' words, so a warp that uses one offset has its words side by side.
INLINE Cost local_cost(const Request& request, Word offset, unsigned size) {
  const unsigned words = (size + 3) / 4;
  return {words * __popc(request.distinct(offset / 4 * 4 + request.lane / 8)), 0,
          words * __popc(request.distinct(offset / 4)), 0};
}

// Shared memory serves 128 bytes in a pass: a warp's words, or the wider accesses of a half or a quarter of it. Such a
// group takes as many passes as its fullest bank has addresses. Atomics to one address take one each.
INLINE Cost shared_cost(const Request& request, Word offset, unsigned size, bool is_atomic) {
  const unsigned width = max(size, 4U);
  const bool is_broadcast = size > 4 && 2 * __popc(request.distinct(offset)) <= __popc(request.active);
  const unsigned group_size = min(32U, (is_broadcast ? 256 : 128) / width);
  const Word group = Word{request.lane / group_size} << 32;
  const unsigned served = is_atomic ? request.active : request.distinct(group | offset / width);
  const unsigned in_bank = __popc(request.alike(group | offset % 128 / width) & served);
  const unsigned own_group = request.alike(group);
  Cost cost{};
  for (unsigned level = 0;; ++level) {
    const unsigned deeper = __ballot_sync(request.active, in_bank > level);
    const unsigned groups =
        __popc(__ballot_sync(request.active, request.leads(own_group) && (deeper & own_group) != 0));
    if (groups == 0) return cost;
    if (level == 0) cost.fewest_passes = groups;
    cost.passes += groups;
  }
}

INLINE Word row_at(const CountTable& table, Word pc) { return min((pc - table.first_pc) / 16, table.rows); }

INLINE bool is_counted(const CountTable* table) {
  const Word block = blockIdx.x + Word{gridDim.x} * (blockIdx.y + Word{gridDim.y} * blockIdx.z);
  return table != nullptr && static_cast<unsigned>(block) % table->block_stride == 0;
}

INLINE int add(const CountTable& table, const Request& request, Word pc, Space space, Word address, unsigned flags,
               const Cost& cost) {
  if (!request.leads(request.active)) return kGoOn;
  CountedRow& row = table.counted[row_at(table, pc)];
  if (atomicAdd(&row.counts.requests, 1) == 0) {
    row.counts.space = space;
    row.counts.writes = flags & kWrites;
    row.address = address;
  }
  atomicAdd(&row.counts.threads, __popc(request.active));
  if (cost.sectors != 0) atomicAdd(&row.counts.sectors, cost.sectors);
  if (cost.fewest_sectors != 0) atomicAdd(&row.counts.fewest_sectors, cost.fewest_sectors);
  if (cost.passes != 0) atomicAdd(&row.counts.passes, cost.passes);
  if (cost.fewest_passes != 0) atomicAdd(&row.counts.fewest_passes, cost.fewest_passes);
  return kGoOn;
}

// The L2 cache does a warp's atomics on different words of a sector at once, and the rest in turn.
INLINE void queue_atomic(const CountTable& table, const Request& request, Word pc, Word address) {
  const unsigned in_line = request.alike(address / 128);
  const unsigned turns =
      __popc(in_line & ~request.distinct(address)) + __popc(in_line & request.distinct(address / 32));
  if (!request.leads(in_line)) return;
  CountTable::Queue& queue = table.queues[mixed(address / 128) % CountTable::kQueueSlots];
  atomicAdd(&queue.atomics, turns);
  queue.row = row_at(table, pc);
}

INLINE int count_global(const CountTable* table, Word pc, const void* place, unsigned size, unsigned flags) {
  if (table == nullptr || (flags & kPrefetches) != 0) return kGoOn;
  const Request request;
  const auto address = reinterpret_cast<Word>(place);
  if ((flags & kReads) != 0 && (flags & kWrites) != 0) queue_atomic(*table, request, pc, address);
  if (is_counted(table)) add(*table, request, pc, Space::global, address, flags, global_cost(request, address, size));
  const Word hash = mixed(address / 32 * 2 + ((flags & kWrites) != 0 ? 1 : 0));
  if ((hash / CountTable::kSectorSlots & (table->sector_stride - 1)) == 0)
    set_bytes(&table->sectors[hash % CountTable::kSectorSlots], address, size);
  return kGoOn;
}

INLINE int count_shared(const CountTable* table, Word pc, Word offset, unsigned size, unsigned flags) {
  if (!is_counted(table)) return kGoOn;
  const Request request;
  const bool is_atomic = (flags & kReads) != 0 && (flags & kWrites) != 0;
  return add(*table, request, pc, Space::shared, offset, flags,
             shared_cost(request, offset & 0xFFFFFF, size, is_atomic));
}

}  // namespace

PATCH kerntime_touch(const TouchTable* table, Word /*pc*/, const void* place, unsigned size, unsigned flags,
                     const void* value) {
  if (table == nullptr || (flags & kPrefetches) != 0 || !__isGlobal(place)) return kGoOn;
  Touch kind = kRead;
  if ((flags & kWrites) != 0)
    kind = (flags & kReads) != 0 ? kAtomic : (holds_already(place, value, size) ? kRewritten : kChanged);
  touch(*table, reinterpret_cast<Word>(place), size, kind);
  return kGoOn;
}

PATCH kerntime_touch_by_copy(const TouchTable* table, Word /*pc*/, const void* from, unsigned /*to*/, unsigned size) {
  if (table != nullptr && from != nullptr && size != 0) touch(*table, reinterpret_cast<Word>(from), size, kRead);
  return kGoOn;
}

PATCH kerntime_count_global(const CountTable* table, Word pc, const void* place, unsigned size, unsigned flags,
                            const void* /*value*/) {
  return count_global(table, pc, place, size, flags);
}

PATCH kerntime_count_copy(const CountTable* table, Word pc, const void* from, unsigned /*to*/, unsigned size) {
  return from != nullptr && size != 0 ? count_global(table, pc, from, size, kReads) : kGoOn;
}

PATCH kerntime_count_shared(const CountTable* table, Word pc, Word offset, unsigned size, unsigned flags,
                            const void* /*value*/) {
  return count_shared(table, pc, offset, size, flags);
}

// Eight threads give the rows of each matrix.
PATCH kerntime_count_matrix(const CountTable* table, Word pc, unsigned offset, unsigned /*size*/, unsigned flags,
                            unsigned matrices, const void* /*value*/) {
  if (!is_counted(table)) return kGoOn;
  const Request warp;
  Request rows = warp;
  rows.active = __ballot_sync(warp.active, warp.lane < 8 * matrices);
  Cost cost{};
  if (warp.lane < 8 * matrices) cost = shared_cost(rows, offset & 0xFFFFFF, 16, false);
  return add(*table, warp, pc, Space::shared, offset, flags, cost);
}

PATCH kerntime_count_local(const CountTable* table, Word pc, Word offset, unsigned size, unsigned flags,
                           const void* /*value*/) {
  if (!is_counted(table)) return kGoOn;
  const Request request;
  return add(*table, request, pc, Space::local, offset, flags, local_cost(request, offset, size));
}

PATCH kerntime_count_shuffle(const CountTable* table, Word pc) {
  return is_counted(table) ? add(*table, Request(), pc, Space::none, 0, 0, {}) : kGoOn;
}

PATCH kerntime_count_barrier(const CountTable* table, Word pc, unsigned /*index*/, unsigned /*threads*/,
                             unsigned /*flags*/) {
  return is_counted(table) ? add(*table, Request(), pc, Space::none, 0, 0, {}) : kGoOn;
}
#endif
