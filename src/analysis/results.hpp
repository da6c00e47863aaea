// What the analysis concludes, in terms that need no trace to read. What is unknown is an empty optional.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace kerntime {

struct SourceFrame {
  std::string file, function, text;  // each empty if unknown
  std::uint32_t line = 0;
};

// Where the user made a call.
struct Place {
  std::vector<SourceFrame> stack;  // the user's frames, innermost first
  std::string call;                // "cudaMemcpy"
  std::string words;               // "the second cudaMemcpy in main, after add_one"
  std::size_t key_frame = 0;       // the frame to look at: for a clock read in a helper, the helper's caller

  [[nodiscard]] bool has_line() const { return key_frame < stack.size() && stack[key_frame].line != 0; }
};

enum class Severity : std::uint8_t { error, warning, note };

struct Rule {
  std::string_view name;
  Severity severity;
};

struct Finding {
  Rule rule;
  bool certain = true;
  Place place;
  std::size_t count = 1;
  std::optional<Time> cost;
  std::string message, detail, fix;
};

// All the runs of one timer. Times are medians.
struct TimerSummary {
  bool by_events = false;
  Place start, stop;
  std::string range;
  std::size_t count = 0, kernels = 0;
  std::optional<Time> reading, gpu_time;
  Time probe_time{};
  std::string verdict;  // "right", "wrong", "launching" or "unjudged"
  std::string explanation;
};

// All the runs of one line that waits.
struct WaitSummary {
  Place place;
  bool is_explicit = false;
  std::size_t count = 0;
  Time blocked{};
  std::string waits_for;
  std::string verdict;  // "needed", "redundant", "sometimes", "idle", "unjudged", "implied" or "hidden"
  std::string explanation;
};

// All the runs of one kernel in one shape and NVTX range. Times are medians, but for the total.
struct KernelSummary {
  std::string name, full_name, range;
  std::string launched_by;  // the library function, if the user did not launch it
  Dimensions grid{}, block{};
  std::uint32_t shared_bytes = 0;
  std::size_t count = 0;
  std::optional<Time> launch, queue, execution, total;
};

struct Note {
  std::string kind;
  std::string message;
};

struct Summary {
  std::size_t kernels = 0, copies = 0, syncs = 0, gpu_records = 0, processes = 0;
  std::optional<Time> kernel_time;
  std::vector<std::string> devices;
  bool complete = true;  // every rule had all that it needs
};

struct Results {
  std::string command;
  std::int32_t exit_status = 0;
  Summary summary;
  std::vector<Finding> findings;  // costliest first
  std::vector<TimerSummary> timers;
  std::vector<WaitSummary> waits;
  std::vector<KernelSummary> kernels;
  std::vector<Note> notes;
};

}  // namespace kerntime
