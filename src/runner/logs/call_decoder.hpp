#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "runner/logs/handles.hpp"
#include "runner/logs/launch_table.hpp"
#include "runner/logs/log_reader.hpp"
#include "runner/logs/stack_resolver.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// What the decoders of one process share.
struct Decoding {
  Decoding(Trace& into, ElfFiles& files, Time run_start) : trace(into), stacks(into, intern, files), start(run_start) {}

  [[nodiscard]] Time time(std::int64_t monotonic) const {
    constexpr Time kLongestRun = std::chrono::days(365);  // only a damaged log goes beyond it
    return std::clamp(Time(monotonic), start - kLongestRun, start + kLongestRun) - start;
  }

  [[nodiscard]] bool wants(Time from, Time until) const {
    return !block || (until >= block->from && from <= block->until);
  }

  Trace& trace;
  Interner intern{trace};
  Handles handles{trace};
  LaunchTable launches{trace, intern, handles};
  StackResolver stacks;
  Time start;
  std::optional<Coverage> block;                               // if only that part of the logs is wanted
  std::vector<std::pair<std::uint32_t, CallId>> correlations;  // CUPTI's id for each submission
};

CallKind kind_of(wire::Op op);

// Merges the threads' logs into the trace's calls, in order of entry.
void decode_calls(Decoding& decoding, std::deque<LogReader>& thread_logs);

}  // namespace kerntime
