#include "replay/patching/access_counter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "measure/sass.hpp"
#include "replay/patching/tables.hpp"
#include "replay/program_memory.hpp"

namespace kerntime::replay {
namespace {

constexpr std::array<Patcher::Patch, 7> kCountPatches = {{{sanitizer::kGlobalAccess, "kerntime_count_global"},
                                                          {sanitizer::kAsyncCopy, "kerntime_count_copy"},
                                                          {sanitizer::kSharedAccess, "kerntime_count_shared"},
                                                          {sanitizer::kMatrixAccess, "kerntime_count_matrix"},
                                                          {sanitizer::kLocalAccess, "kerntime_count_local"},
                                                          {sanitizer::kShuffle, "kerntime_count_shuffle"},
                                                          {sanitizer::kBarrier, "kerntime_count_barrier"}}};

// All counted blocks add to the same rows, one after another, so a long kernel gets few. The stride shares no factor
// with a row of the grid, or it would take the same few columns each time.
unsigned block_stride_for(const measure::LaunchShape& shape, double time) {
  const double counted = time < measure::kMillisecond ? 128 : 16;
  auto stride = static_cast<unsigned>(std::clamp(shape.blocks() / counted, 1.0, 1e9));
  while (std::gcd(stride, shape.grid[0]) != 1) ++stride;
  return stride;
}

// The table then stays mostly empty, whatever the kernel could have touched in its time.
unsigned sector_stride_for(double time) {
  const double most_sectors = 2 * time / measure::kSecond * sampling::current_card().bytes_per_second / 32;
  return std::bit_ceil(static_cast<unsigned>(std::clamp(most_sectors / (CountTable::kSectorSlots / 2.0), 1.0, 1e6)));
}

template <class Row>
std::vector<Row> download(const Row* from, std::size_t count) {
  std::vector<Row> rows(count);
  CU(cuMemcpyDtoH, rows.data(), reinterpret_cast<CUdeviceptr>(from), count * sizeof(Row));
  return rows;
}

// Sectors that share a slot are made up for as in linear counting.
void add_footprint(const CountTable& table, wire::ProfileHeader& header) {
  const double slots = CountTable::kSectorSlots;
  double used = 0;
  double bytes = 0;
  for (const unsigned mask : download(table.sectors, CountTable::kSectorSlots))
    used += mask != 0, bytes += std::popcount(mask);
  if (used == 0) return;
  const double sectors = -slots * std::log(1 - std::min(used, slots - 1) / slots) * table.sector_stride;
  header.sector_bytes = 32 * sectors;
  header.used_bytes = bytes / used * sectors;
}

// What lines that share a slot add by chance is about the mean.
void add_queues(const CountTable& table, std::vector<wire::Accesses>& rows) {
  const std::vector queues = download(table.queues, CountTable::kQueueSlots);
  double mean = 0;
  for (const CountTable::Queue& queue : queues) mean += static_cast<double>(queue.atomics) / CountTable::kQueueSlots;
  for (const auto& [atomics, row] : queues) {
    if (row < rows.size()) rows[row].queued = std::max(rows[row].queued, static_cast<double>(atomics) - 2 * mean);
  }
}

}  // namespace

Profile<wire::Accesses> count_accesses(Patcher& patcher, const Launch& launch, double time) {
  const Patcher::Patched patched = patcher.patch(launch.function(), kCountPatches);
  const std::size_t count = measure::code_of(*patched.cubin, patched.name).size() / measure::kInstructionBytes;
  CountTable table{.first_pc = patched.first_pc,
                   .rows = count,  // and one more, for the functions that were compiled apart
                   .block_stride = block_stride_for(launch.shape(), time),
                   .sector_stride = sector_stride_for(time)};
  const std::size_t sectors_at = (count + 1) * sizeof(CountedRow);
  const std::size_t queues_at = sectors_at + CountTable::kSectorSlots * sizeof(unsigned);
  const std::size_t table_at = queues_at + CountTable::kQueueSlots * sizeof(CountTable::Queue);
  sampling::Buffer memory(sampling::Buffer::Side::device);
  const CUdeviceptr start = memory.reserve(table_at + sizeof table, "count a kernel's accesses");
  table.counted = reinterpret_cast<CountedRow*>(start);
  table.sectors = reinterpret_cast<unsigned*>(start + sectors_at);
  table.queues = reinterpret_cast<CountTable::Queue*>(start + queues_at);
  CU(cuMemsetD8, start, 0, table_at);
  CU(cuMemcpyHtoD, start + table_at, &table, sizeof table);
  CU(cuCtxSynchronize);

  Patcher::give(start + table_at);
  const CUresult result = launch.try_to_run(launch.shape());
  const bool was_patched = Patcher::give(0) != 0;
  CU(cuCtxSynchronize);
  patcher.unpatch_all();
  if (result != CUDA_SUCCESS || !was_patched) throw Declined("the Sanitizer API could not launch it patched");

  Profile<wire::Accesses> profile{.name = patched.name, .cubin = *patched.cubin};
  const double blocks = launch.shape().blocks();
  const double scale = blocks / std::ceil(blocks / table.block_stride);
  const auto all = [&](Word counted) { return static_cast<double>(counted) * scale; };
  for (const auto& [of, address] : download(table.counted, count)) {
    const bool on_host = of.space == wire::Space::global && is_mapped_memory(address);
    profile.rows.push_back({all(of.requests), all(of.threads), all(of.sectors), all(of.fewest_sectors), all(of.passes),
                            all(of.fewest_passes), 0, on_host ? wire::Space::host : of.space, of.writes});
  }
  add_footprint(table, profile.header);
  add_queues(table, profile.rows);
  return profile;
}

}  // namespace kerntime::replay
