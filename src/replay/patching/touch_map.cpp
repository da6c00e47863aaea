#include "replay/patching/touch_map.hpp"

#include <algorithm>
#include <bit>

#include "replay/program_memory.hpp"

namespace kerntime::replay {
namespace {

constexpr std::size_t kMostSlots = 8192;       // for 2 GiB that one launch touches
constexpr std::size_t kPartOfFree = 8;         // the program needs the rest
constexpr std::size_t kMostStripes = 1 << 18;  // of one kind
constexpr std::size_t kPagesAtOnce = 60;       // with the keys, they fill the smallest pinned buffer
constexpr std::size_t kBitmapWords = TouchTable::kBitmapBytes / sizeof(std::uint64_t);

}  // namespace

TouchMap::TouchMap() {
  std::size_t free = 0;
  std::size_t all = 0;
  CU(cuMemGetInfo, &free, &all);
  const std::size_t slots =
      std::bit_floor(std::clamp<std::size_t>(free / kPartOfFree / TouchTable::kBitmapBytes, 1, kMostSlots));
  const std::size_t keys_at = slots * TouchTable::kBitmapBytes;
  const std::size_t table_at = keys_at + (slots + 1) * sizeof(Word);
  const CUdeviceptr start = memory_.reserve(table_at + sizeof table_, "watch kernels");
  table_ = {reinterpret_cast<Word*>(start + keys_at), reinterpret_cast<unsigned*>(start), static_cast<unsigned>(slots)};
  address_ = start + table_at;
  CU(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  CU(cuMemsetD8Async, start, 0, table_at, stream_);
  CU(cuMemcpyHtoDAsync, address_, &table_, sizeof table_, stream_);
  CU(cuStreamSynchronize, stream_);
}

TouchMap::Touched TouchMap::take() {
  const std::span staged = staging_.rows<std::uint64_t>(kMostSlots + 1 + kPagesAtOnce * kBitmapWords, "watch kernels");
  const auto move_out = [&](std::span<std::uint64_t> to, const void* from) {
    CU(cuMemcpyDtoHAsync, to.data(), reinterpret_cast<CUdeviceptr>(from), to.size_bytes(), stream_);
    CU(cuMemsetD8Async, reinterpret_cast<CUdeviceptr>(from), 0, to.size_bytes(), stream_);
  };
  const std::span keys = staged.first(table_.slots + 1);
  move_out(keys, table_.keys);
  CU(cuStreamSynchronize, stream_);
  std::vector<std::size_t> used;
  for (std::size_t slot = 0; slot < table_.slots; ++slot) {
    if (keys[slot] != 0) used.push_back(slot);
  }
  std::ranges::sort(used, {}, [&](std::size_t slot) { return keys[slot]; });

  Touched touched{.is_whole = keys.back() == 0};
  const auto bitmap = [&](std::size_t index) {
    return staged.subspan(keys.size() + index % kPagesAtOnce * kBitmapWords, kBitmapWords);
  };
  for (std::size_t first = 0; first < used.size(); first += kPagesAtOnce) {
    const std::size_t end = std::min(first + kPagesAtOnce, used.size());
    for (std::size_t index = first; index < end; ++index)
      move_out(bitmap(index), table_.bitmaps + used[index] * TouchTable::kBitmapBytes / sizeof(unsigned));
    CU(cuStreamSynchronize, stream_);
    for (std::size_t index = first; index < end; ++index) {
      const std::uint64_t key = keys[used[index]] - 1;
      measure::Footprint& footprint = touched.footprints.at(key % TouchTable::kKinds);
      touched.is_whole &= footprint.size() < kMostStripes;
      if (footprint.size() >= kMostStripes) continue;
      append(footprint, key / TouchTable::kKinds * TouchTable::kPageBytes, bitmap(index));
      if (footprint.empty()) continue;
      const measure::Stripe& last = footprint.back();  // a page holds one kind of memory
      touched.reaches_host |= !is_device_memory(measure::first_address({last.end() - 1, 1, last.bits}));
    }
  }
  return touched;
}

}  // namespace kerntime::replay
