// The edits that mend findings. Each throws Declined unless it is sure of the statement, and of what the edit does.
#pragma once

#include "measure/shapes.hpp"
#include "patch/source_text.hpp"
#include "resolve/packages.hpp"
#include "resolve/place.hpp"

namespace kerntime::patch {

// removals.cpp. `cover` is the later call that waits for the same work, if it is in this file.
TextEdits remove_wait(const SourceText& file, std::uint32_t line, const CallName* cover);
TextEdits move_wait_after_loop(const SourceText& file, std::uint32_t line);

// insertions.cpp

// A call on a line, by the last part of its name. With `or_any`, a line's only call will do.
struct CallOnLine {
  std::uint32_t line = 0;
  std::string name;
  bool or_any = false;
};

TextEdits wait_before_call(const SourceText& file, const CallOnLine& call, Framework framework);

// `work` is the line that submits what is to be waited for, if that is in this file.
TextEdits wait_before_access(const SourceText& file, std::uint32_t line, std::uint32_t work, Framework framework);

TextEdits wait_for_second_event(const SourceText& file, std::uint32_t line);

// Starts CUDA and loads the kernels that are launched up to the line `stop`. It runs none, which could change the
// output.
TextEdits load_before_timer(const SourceText& file, const CallOnLine& start, std::uint32_t stop, bool starts_cuda);

// transfers.cpp

// Unless the launch faults `each_time`, the prefetch goes before its loop.
TextEdits prefetch_before_launch(const SourceText& file, std::uint32_t line, bool each_time);
TextEdits pin_round_loop(const SourceText& file, std::uint32_t line);

Lineage only_call_on(const SourceText& file, std::uint32_t line, const std::function<bool(Syntax)>& wanted);
std::vector<Syntax> configuration_of(Syntax launch);  // what is between <<< and >>>

// launches.cpp

struct Reshaping {
  measure::LaunchShape old, best;
  std::array<bool, 3> checks_bounds{};  // on each axis: a shape with more threads than the old gave the same output
};

TextEdits reshape_launch(const SourceText& file, std::uint32_t line, const Reshaping& change);

}  // namespace kerntime::patch
