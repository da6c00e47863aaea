// Why a kernel takes its time. report/sentences/causes has the words.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kerntime {

struct KernelLine {
  std::string file;                                     // empty if unknown
  std::uint32_t line = 0;                               // 0 if unknown
  auto operator<=>(const KernelLine&) const = default;  // NOLINT(modernize-use-nullptr): the 0 that it is compared to
};

// A comment gives the cause's `amount`, and what that is set `against`.
enum class CauseKind : std::uint8_t {
  uncoalesced,        // sectors in a request; the fewest
  bank_conflicts,     // passes in a request; the fewest
  atomic_contention,  // atomics in the longest queue; all of that line's
  local_memory,       // bytes moved; those that a thread has
  host_memory,        // requests; the nanoseconds that they cost each block
  divergence,         // threads in a request; those of a warp
  double_precision,   // FLOP/s, if known; the peak
  repeated_loads,     // bytes that the threads load and store; those that the kernel touches, if known
  too_few_threads,    // threads; those that the GPU holds
  latency,            // the occupancy; the share of its peak that the busiest unit has
  // The kernel is at the card's limit.
  memory_bandwidth,  // bytes in a second; the peak
  arithmetic,        // FLOP/s, if known; the peak
  tensor_cores,      // the same
};

// Which of a cause's forms it is.
enum class CauseForm : std::uint8_t {
  usual,
  stores,
  in_shared_memory,
  small_blocks,
  too_short,
  on_loads,
  uncounted,
  by_issue
};

struct Cause {
  CauseKind kind{};
  CauseForm form = CauseForm::usual;
  double share = 0;  // of the kernel's time. For a limit, of the peak
  double amount = 0, against = 0;
  KernelLine place;  // with most of it
  std::vector<KernelLine> other_places;

  [[nodiscard]] bool is_limit() const { return kind >= CauseKind::memory_bandwidth; }
};

struct KernelLineShare {
  KernelLine place;
  double share = 0;
  std::optional<std::string> text;
};

struct Explanation {
  std::vector<Cause> causes;           // largest first; none if the kernel could not be looked into
  std::vector<KernelLineShare> lines;  // in order
};

}  // namespace kerntime
