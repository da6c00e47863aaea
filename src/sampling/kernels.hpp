// What the host and kerntime's own kernels share.
#pragma once

#include <cstdint>

namespace kerntime::sampling {

// A piece of memory, which one block digests, copies or fills.
struct Job {
  std::uint64_t to, from, bytes;
  std::uint64_t value;  // the digest; or, for a copy with no source, the byte to fill with
};

struct ClockReading {
  std::uint64_t cycles, nanoseconds, tick;
  std::uint64_t lost;  // further nanoseconds, in which the kernel stood still
};

struct Hold {
  std::uint64_t released, ran_out;  // by the host, and before the host did that
};

// Of one sample.
struct Marks {
  Hold hold;
  ClockReading clock;
};

inline constexpr unsigned kJobThreads = 512;

}  // namespace kerntime::sampling
