// Pairs the clock reads of a PyTorch trace. It gives a read's function and not its line, so two reads in one function
// look alike. What it does give is each run of that function, and reads are paired within one run, by their order.
#include <map>
#include <utility>

#include "analysis/timers/timers.hpp"
#include "base/names.hpp"
#include "resolve/pairing/clock_reads.hpp"
#include "resolve/python_files.hpp"
#include "resolve/semantics.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

struct Read {
  CallId call;
  std::size_t launches_before = 0;  // on its thread
  std::size_t frame = 0;            // the user's frame that it is seen from
};

// Such as now(), tic() or a context manager. Any other lone read may be a log line's stamp.
bool is_named_like_a_stopwatch(std::string_view function) {
  return std::ranges::any_of(source::words_in(std::string(function)), [](const std::string& word) {
    return is_any_of(word, {"enter", "exit", "now", "clock", "time", "timer", "timed", "timing", "stopwatch", "tic",
                            "toc", "tick", "tock", "start", "stop", "elapsed"});
  });
}

class ImportedReads {
 public:
  ImportedReads(const Trace& trace, const Sites& sites) : trace_(trace), sites_(sites) {}

  std::vector<Timer> pair() {
    Table<Thread, std::size_t> launches(trace_.threads.size());
    std::vector<Read> profilers;
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      launches[call.thread] += is_launch(call) ? 1 : 0;
      if (is_own_read(trace_, sites_, id)) {
        add({id, launches[call.thread]}, runs_);
      } else if (call.kind == CallKind::clock_read && is_profilers(call)) {
        profilers.push_back({id});
      }
    }
    // A stopwatch's helper reads the clock once a run, so its reads belong to its caller.
    Runs callers;
    for (auto& [run, reads] : runs_) {
      const std::vector<FrameId>& frames = sites_.origin(reads.front().call).frames;
      const std::string_view function = trace_.text(trace_.frames[frames.front()].function);
      if (reads.size() != 1 || frames.size() < 2 || !is_named_like_a_stopwatch(function)) continue;
      reads.front().frame = 1;
      add(std::exchange(reads, {}).front(), callers);
    }
    for (auto& [run, reads] : callers) std::ranges::copy(reads, std::back_inserter(runs_[run]));
    for (auto& [run, reads] : runs_) pair_in_run(reads);
    if (profilers.size() == 2 && trace_.calls[profilers[0].call].thread == trace_.calls[profilers[1].call].thread) {
      add_timer(profilers[0], profilers[1], Evidence::profilers);
    }
    std::ranges::sort(timers_, {}, &Timer::stop);
    return std::move(timers_);
  }

 private:
  using Runs = std::map<std::tuple<std::uint32_t, std::uint32_t, std::int32_t>, std::vector<Read>>;

  [[nodiscard]] bool is_profilers(const Call& read) const {
    for (StackId at = read.stack; at; at = trace_.stacks[at].caller) {
      const std::string_view file = trace_.text(trace_.frames[trace_.stacks[at].frame].file);
      if (within_packages(file) == "torch/autograd/profiler.py") return true;
    }
    return false;
  }

  // A trace starts in the middle of a loop's reads, unless they are taken one profiler step at a time.
  void add(const Read& read, Runs& runs) const {
    const Call& call = trace_.calls[read.call];
    const ReadScope& scope = trace_.imported->read_scopes[call.about<Reading>()];
    const std::vector<FrameId>& users = sites_.origin(read.call).frames;
    std::size_t seen = 0;
    StackId at = trace_.stacks[call.stack].caller;
    for (std::size_t depth = 0; depth < scope.runs.size() && at; ++depth, at = trace_.stacks[at].caller) {
      const FrameId frame = trace_.stacks[at].frame;
      const bool is_timeit = is_timeit_template(trace_.text(trace_.frames[frame].file));
      if (!is_timeit && (frame != users[seen] || seen++ != read.frame)) continue;
      return runs[{scope.runs.at(depth), scope.step, trace_.readings[call.about<Reading>()].clock}].push_back(read);
    }
  }

  // Where the source is known, every other read in it must be `t = now()`, and not `now() - t` or a stamp. Where it is
  // not, a date is taken for a stamp.
  bool looks_like_a_start(const Read& read) {
    const auto [known, added] = starts_.try_emplace(trace_.calls[read.call].stack, true);
    if (!added || read.frame != 0) return known->second;
    const Origin& origin = sites_.origin(read.call);
    const std::vector<std::uint32_t> lines = sites_.possible_lines(read.call);
    known->second = lines.empty() ? origin.api != "datetime.now" : lines.size() % 2 == 0;
    for (std::size_t at = 0; at < lines.size(); at += 2) {
      const std::string_view line = sites_.source(trace_.frames[origin.frames.front()].file, lines[at]);
      const std::string_view code = line.substr(0, line.find('#'));
      known->second &= code.find('=') < code.find('(') && !contains_any(code, {"-", "+"});
    }
    return known->second;
  }

  // Start, stop, start, stop, if that leaves no launch between two timers. Otherwise which read is which is a guess.
  void pair_in_run(std::vector<Read>& reads) {
    std::ranges::sort(reads, {}, &Read::call);
    bool alternate = reads.size() % 2 == 0;
    for (std::size_t at = 2; at < reads.size(); at += 2) {
      alternate &= reads[at].launches_before == reads[at - 1].launches_before;
    }
    if (reads.size() < 2) return;
    const Evidence evidence = !alternate || !looks_like_a_start(reads.front()) ? Evidence::guess
                              : reads.size() == 2                              ? Evidence::only_two
                                                                               : Evidence::order;
    for (std::size_t at = 1; at < reads.size(); at += alternate ? 2 : 1) add_timer(reads[at - 1], reads[at], evidence);
  }

  void add_timer(const Read& start, const Read& stop, Evidence evidence) {
    const auto callers = [&](const Read& read) { return sites_.origin(read.call).frames.size() - 1 - read.frame; };
    timers_.push_back({.start = start.call,
                       .stop = stop.call,
                       .callers = std::min(callers(start), callers(stop)),
                       .evidence = evidence});
  }

  const Trace& trace_;
  const Sites& sites_;
  Runs runs_;  // by the function's run, the profiler's step and the clock
  std::map<StackId, bool> starts_;
  std::vector<Timer> timers_;
};

}  // namespace

std::vector<Timer> pair_imported_reads(const Trace& trace, const Sites& sites) {
  return ImportedReads(trace, sites).pair();
}

}  // namespace kerntime
