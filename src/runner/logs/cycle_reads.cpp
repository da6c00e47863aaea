// The part of StackResolver that finds out whether the program reads the processor's cycle counter. That takes no call
// which the probe could wrap, so the code is searched: the functions on the recorded stacks, and what they call.
#include <deque>
#include <set>

#include "runner/logs/stack_resolver.hpp"

namespace kerntime {

void StackResolver::find_cycle_reads() {
  constexpr int kDeepest = 4;  // a scope's guard, a profiler, its clock, the intrinsic. Deeper lie other people's locks
  struct Function {
    ModuleId module;
    std::uint64_t start;
    int depth;
  };
  std::deque<Function> ahead;
  std::set<std::pair<ModuleId, std::uint64_t>> seen;
  const auto own_file = [&](ModuleId module) {
    return module && trace_.modules[module].own ? file_of(module) : nullptr;
  };
  const auto add = [&](ModuleId module, std::uint64_t start, int depth) {
    if (start != 0 && seen.emplace(module, start).second) ahead.push_back({module, start, depth});
  };
  for (const Frame& frame : trace_.frames) {
    if (ElfFile* file = frame.tail_call ? nullptr : own_file(frame.module))
      add(frame.module, file->start_of_caller(frame.offset), 0);
  }
  std::set<std::string> imports;
  for (; !ahead.empty(); ahead.pop_front()) {
    const Function function = ahead.front();
    ElfFile& file = *file_of(function.module);
    if (file.reads_cycle_counter(function.start)) {
      trace_.modules[function.module].cycle_reader =
          intern_(file.frames_at(function.start + 1, false).front().function);
      return;
    }
    if (function.depth == kDeepest) continue;
    for (const Callee& callee : file.callees_of(function.start)) {
      add(function.module, callee.start, function.depth + 1);
      if (callee.start != 0 || !imports.insert(callee.symbol).second) continue;
      for (const ModuleId other : ids(trace_.modules)) {
        if (ElfFile* library = own_file(other)) add(other, library->start_of(callee.symbol), function.depth + 1);
      }
    }
  }
}

}  // namespace kerntime
