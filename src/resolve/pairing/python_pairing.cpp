// Pairs the clock reads of a Python script. Its source is at hand, so two reads are a timer only where one is
// subtracted from the other, or where timeit makes both.
#include <map>

#include "base/names.hpp"
#include "resolve/pairing/clock_reads.hpp"
#include "resolve/pairing/read_pairing.hpp"
#include "resolve/python_files.hpp"
#include "source/python_statements.hpp"

namespace kerntime {
namespace {

// All the reads from one stack, seen from the function that keeps or uses the value.
struct Read {
  StackId stack;
  std::int32_t clock = 0;
  std::vector<FrameId> frames;  // the user's, outermost first, ending with that function's
  source::ClockUse use;
  std::string object;  // of which that function is a method, as its caller has it
};

class ScriptPairer {
 public:
  ScriptPairer(const Trace& trace, const Sites& sites) : trace_(trace), sites_(sites) {}

  std::vector<Pairing> pair() {
    for (const ReadSite& site : find_read_sites(trace_, sites_)) {
      if (const FrameId reader = python_reader_of(trace_, trace_.calls[site.first])) add(site.first, reader);
    }
    for (const Read& stop : reads_) {
      for (const std::string& variable : stop.use.subtracted) pair_with_start(stop, variable);
    }
    return std::move(pairings_);
  }

 private:
  const source::ClockUse& use_at(FrameId id) {
    const auto [entry, added] = uses_.try_emplace(id);
    const Frame& frame = trace_.frames[id];
    if (added) {
      entry->second = source::python_clock_use([&](std::uint32_t line) { return sites_.source(frame.file, line); },
                                               frame.line, reads_on_line_[sites_.position(id)]++);
    }
    return entry->second;
  }

  void add(CallId first, FrameId reader) {
    const Call& call = trace_.calls[first];
    const std::vector<FrameId>& frames = sites_.origin(first).frames;
    if (reader != frames.front()) return add_timeit(call, reader, frames.size());
    Read read{call.stack, trace_.readings[call.about<Reading>()].clock, {frames.rbegin(), frames.rend()}};
    while (use_at(read.frames.back()).returned && read.frames.size() > 1) read.frames.pop_back();
    read.use = use_at(read.frames.back());
    if (read.frames.size() > 1) read.object = use_at(read.frames[read.frames.size() - 2]).object;
    for (const std::string& variable : read.use.variables) writers_[variable].push_back(reads_.size());
    reads_.push_back(std::move(read));
  }

  // Its loop has one read above it and one below.
  void add_timeit(const Call& call, FrameId reader, std::size_t depth) {
    StackId at = call.stack;
    while (trace_.stacks[at].frame != reader) at = trace_.stacks[at].caller;
    auto& [line, stack] = timeits_[trace_.stacks[at].caller];
    if (stack && line < trace_.frames[reader].line) pairings_.push_back({{stack}, call.stack, depth - 1});
    line = trace_.frames[reader].line;
    stack = call.stack;
  }

  [[nodiscard]] bool same_function(FrameId a, FrameId b) const {
    return trace_.frames[a].file == trace_.frames[b].file && trace_.frames[a].function == trace_.frames[b].function;
  }

  [[nodiscard]] std::size_t shared_callers(const Read& start, const Read& stop) const {
    std::size_t count = 0;
    while (count + 1 < std::min(start.frames.size(), stop.frames.size()) &&
           sites_.position(start.frames[count]) == sites_.position(stop.frames[count])) {
      ++count;
    }
    return count;
  }

  // How surely the variable that `start` writes is the one that `stop` uses, or 0 if it is another.
  [[nodiscard]] std::size_t closeness(const Read& start, const Read& stop, std::string_view variable) const {
    const std::size_t shared = shared_callers(start, stop);
    if (start.clock != stop.clock || !same_function(start.frames[shared], stop.frames[shared])) return 0;
    const bool in_writers_run = shared + 1 == start.frames.size();
    if (in_writers_run) return 2 * shared + 2;
    const bool outlives_call = start.use.is_global || contains(variable, ".");
    const bool other_object = contains(variable, ".") && (start.object != stop.object || start.object == "with");
    return outlives_call && !other_object ? 2 * shared + 1 : 0;
  }

  void pair_with_start(const Read& stop, const std::string& variable) {
    Pairing pairing{.stop = stop.stack};
    std::size_t closest = 0;
    for (const std::size_t index : writers_[variable]) {
      const Read& start = reads_[index];
      const std::size_t found = is_with_block(start, stop) ? 2 * stop.frames.size() : closeness(start, stop, variable);
      if (found == 0 || found < closest) continue;
      if (found > closest) pairing.starts.clear();
      closest = found;
      pairing.starts.push_back(start.stack);
      pairing.callers = shared_callers(start, stop);
    }
    if (closest != 0) pairings_.push_back(std::move(pairing));
  }

  // __enter__ and __exit__ are both called from the line of their `with`.
  [[nodiscard]] bool is_with_block(const Read& start, const Read& stop) const {
    return start.object == "with" && start.clock == stop.clock && start.frames.size() == stop.frames.size() &&
           shared_callers(start, stop) + 1 == stop.frames.size();
  }

  const Trace& trace_;
  const Sites& sites_;
  std::map<FrameId, source::ClockUse> uses_;
  std::map<PositionId, std::size_t> reads_on_line_;
  std::vector<Read> reads_;
  std::map<std::string, std::vector<std::size_t>> writers_;
  std::map<StackId, std::pair<std::uint32_t, StackId>> timeits_;  // the latest read under each caller, with its line
  std::vector<Pairing> pairings_;
};

}  // namespace

FrameId python_reader_of(const Trace& trace, const Call& read) {
  for (StackId at = read.stack; at; at = trace.stacks[at].caller) {
    const Frame& frame = trace.frames[trace.stacks[at].frame];
    if (frame.language == Language::python) return trace.stacks[at].frame;
    if (frame.module && trace.modules[frame.module].own) break;
  }
  return {};
}

std::vector<Pairing> pair_python_reads(const Trace& trace, const Sites& sites) {
  return ScriptPairer(trace, sites).pair();
}

}  // namespace kerntime
