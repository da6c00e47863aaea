// What the patches in patches.cu fill in, in the GPU's memory. All of it starts as zeros.
#pragma once

#include <cstdint>

#include "wire/profile.hpp"

namespace kerntime::replay {

using Word = unsigned long long;  // as CUDA's atomics spell it

// A hash table of the pages that a launch touches, for each wire::Touch. A slot has a key, and a bit for each byte.
struct TouchTable {
  static constexpr Word kPageBytes = 256 << 10, kBitmapBytes = kPageBytes / 8, kKinds = 4;
  Word* keys;  // 1 + page * kKinds + kind. One more word follows them, which is set if a page found no slot
  unsigned* bitmaps;
  unsigned slots;
};

struct CountedRow {
  wire::AccessCounts<Word> counts;
  Word address;  // one that it used
};

struct CountTable {
  static constexpr unsigned kSectorSlots = 1 << 18, kQueueSlots = 1 << 16;
  struct Queue {
    Word atomics, row;
  };
  Word first_pc, rows;
  unsigned block_stride;   // one block in this many fills in the rows. All fill in the rest
  unsigned sector_stride;  // one sector in this many has its bytes noted
  CountedRow* counted;
  unsigned* sectors;  // by a hash of the sector, and of whether it is written
  Queue* queues;      // by a hash of the cache line
};

}  // namespace kerntime::replay
