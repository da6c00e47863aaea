#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace kerntime {

// For a table that is then filled from its start. With small pages, faults are a third of the time to decode a log.
template <class Row>
void reserve_in_huge_pages(std::vector<Row>& rows, std::size_t count) {
  constexpr std::uintptr_t kHugePage = 2 << 20;
  rows.reserve(count);
  const auto start = reinterpret_cast<std::uintptr_t>(rows.data());
  const std::uintptr_t first = (start + kHugePage - 1) / kHugePage * kHugePage;
  const std::uintptr_t last = (start + count * sizeof(Row)) / kHugePage * kHugePage;
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
}

}  // namespace kerntime
