// Pairs the reads that have no source.
//
// Those of a compiled program are told apart by their stacks. They are grouped by the innermost function from which two
// of them are reached; what lies further in is a helper. A read left alone may find its partner further out.
// Those of timeit, and of another profiler's trace, share one stack. They are grouped by the run of their function.
#include <algorithm>
#include <ctime>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/names.hpp"
#include "resolve/pairing/parts.hpp"
#include "resolve/semantics.hpp"
#include "wire/packages.hpp"

namespace kerntime {
namespace {

// All the reads from one stack.
struct ReadSite {
  CallId first;
  std::size_t count = 0;
  bool repeats = false;  // it ran twice with no other read between: a deadline, or a rate
  FunctionName helper;   // that the group's function called for it
  bool takes_message = false, is_taken = false;
};

// Unoptimised std::chrono shows in its calls where a reading goes: into a date, or into a random engine.
bool feeds_stamp(std::string_view next_calls) {
  const std::string_view first = next_calls.substr(0, next_calls.find('\n'));
  return first.ends_with("::to_time_t") ||
         (first.ends_with("::time_since_epoch") && contains_any(next_calls, {"_engine", "seed_seq"}));
}

class OrderPairer {
 public:
  OrderPairer(const Trace& trace, const Sites& sites, Table<Stack, ReadUse>& uses)
      : trace_(trace), sites_(sites), uses_(uses) {}

  std::vector<Candidate> pair(std::span<const CallId> reads) {
    std::map<StackId, ReadSite> by_stack;
    std::map<std::tuple<ThreadId, std::uint32_t, std::uint32_t, std::int32_t>, std::vector<RunRead>> runs;
    Table<Thread, StackId> previous(trace_.threads.size());
    for (const CallId id : reads) {
      const Call& call = trace_.calls[id];
      const bool repeats = std::exchange(previous[call.thread], call.stack) == call.stack;
      if (uses_[call.stack] != ReadUse::no_source) continue;
      if (const FrameId reader = python_reader_of(trace_, call)) {
        if (const std::optional<RunRead> read = in_run(id, reader))
          runs[{call.thread, read->run, read->step, clock_of(trace_, id)}].push_back(*read);
        continue;
      }
      ReadSite& site = by_stack.try_emplace(call.stack, ReadSite{id}).first->second;
      ++site.count;
      site.repeats |= repeats && !call.has(CallFlag::after_skipped_reads);
    }
    for (const auto& [run, in_it] : runs) pair_in_run(in_it);

    std::map<TextId, std::vector<ReadSite>> by_thread_function;
    for (const auto& [stack, site] : by_stack) {
      const std::vector<FrameId>& frames = sites_.origin(site.first).frames;
      // time() is too coarse to time a kernel by, and getrusage tells of much else.
      if (clock_of(trace_, site.first) == CLOCK_REALTIME_COARSE ||
          trace_.text(trace_.calls[site.first].name) == "getrusage" ||
          feeds_stamp(trace_.text(trace_.frames[frames.front()].next_calls))) {
        uses_[stack] = ReadUse::consumed;
      } else if (!trace_.starts_late()) {  // in a window, the first read to be seen may be a stop
        by_thread_function[trace_.frames[frames.back()].function].push_back(site);
      }
    }
    for (const auto& [function, group] : by_thread_function) pair_within(group, 0);
    return std::move(found_);
  }

 private:
  struct RunRead {
    CallId call;
    std::uint32_t run = 0, step = 0, line = 0;
    std::size_t callers = 0;
    bool by_timeit = false;
  };

  // A script that was recorded live and has lost its source has nothing to go by.
  [[nodiscard]] std::optional<RunRead> in_run(CallId id, FrameId reader) const {
    const Call& call = trace_.calls[id];
    const std::vector<FrameId>& frames = sites_.origin(id).frames;
    RunRead read{
        id, 0, 0, trace_.frames[reader].line, frames.size() - 1, sites_.packages().has(reader, trait::timeit_loop)};
    if (!trace_.imported) {
      StackId at = call.stack;
      while (trace_.stacks[at].frame != reader) at = trace_.stacks[at].caller;
      read.run = trace_.stacks[at].caller.index();
      return read.by_timeit ? std::optional(read) : std::nullopt;
    }
    // The two halves of a context manager belong to their caller.
    const bool is_half =
        frames.size() > 1 && is_any_of(function_name_of(trace_, trace_.frames[reader]).name, {"__enter__", "__exit__"});
    const ReadScope& scope = trace_.imported->read_scopes[call.about<Reading>()];
    read.run = scope.runs.at(is_half ? 1 : 0);
    read.step = scope.step;
    read.callers -= is_half ? 1 : 0;
    return read;
  }

  // Start, stop, start, stop, if that leaves no launch between two timers. Otherwise which read is which is a guess.
  void pair_in_run(const std::vector<RunRead>& reads) {
    const bool has_lines = !trace_.imported;
    bool alternate = reads.size() % 2 == 0;
    for (std::size_t at = 2; at < reads.size() && alternate && !has_lines; at += 2)
      alternate = !contents(reads[at - 1].call, reads[at].call).kernels;
    const bool is_date = sites_.origin(reads.front().call).api == "datetime.now";
    const Evidence evidence = has_lines               ? Evidence::strong
                              : !alternate || is_date ? Evidence::guess
                              : reads.size() == 2     ? Evidence::only_two
                                                      : Evidence::order;
    for (std::size_t at = 1; at < reads.size(); at += alternate && !has_lines ? 2 : 1) {
      // timeit's loop has one read above it and one below.
      if (!has_lines || reads[at - 1].line < reads[at].line)
        add(reads[at - 1].call, reads[at].call, std::min(reads[at - 1].callers, reads[at].callers), evidence, false);
    }
  }

  void add(CallId start, CallId stop, std::size_t callers, Evidence evidence, bool repeats) {
    found_.push_back({{start, stop, UINT32_MAX, UINT32_MAX, static_cast<std::uint32_t>(callers), repeats}, evidence});
  }

  void join(ReadSite& start, ReadSite& stop, std::size_t callers, Evidence evidence) {
    start.is_taken = stop.is_taken = true;
    if (clock_of(trace_, start.first) == clock_of(trace_, stop.first))
      add(start.first, stop.first, callers, evidence, true);
  }

  // All of `reads` have the same `callers` outermost frames. Returns those that found no partner.
  std::vector<ReadSite> pair_within(const std::vector<ReadSite>& reads, std::size_t callers) {
    constexpr std::size_t kMostReadsInGroup = 400;  // matching is quadratic, and no function has so many timers
    const auto position = [&](const ReadSite& read) {
      return sites_.position(*(sites_.origin(read.first).frames.rbegin() + static_cast<std::ptrdiff_t>(callers)));
    };
    std::map<PositionId, std::vector<ReadSite>> in_callees;
    std::vector<ReadSite> here;
    for (const ReadSite& read : reads)
      (sites_.origin(read.first).frames.size() > callers + 1 ? in_callees[position(read)] : here).push_back(read);
    for (const auto& [call, inner] : in_callees)
      std::ranges::copy(pair_within(inner, callers + 1), std::back_inserter(here));
    if (here.size() > kMostReadsInGroup) return {};
    // Reads from one line may be a macro's two ends or copies of one read. Either way, the caller's group decides.
    if (callers > 0 &&
        std::ranges::all_of(here, [&](const ReadSite& read) { return position(read) == position(here.front()); }))
      return here;

    std::ranges::sort(here, {}, &ReadSite::first);
    for (ReadSite& read : here) {
      const std::vector<FrameId>& frames = sites_.origin(read.first).frames;
      if (frames.size() < callers + 2) continue;
      const Frame& helper = trace_.frames[frames[frames.size() - 2 - callers]];
      read.helper = function_name_of(trace_, helper);
      read.takes_message = contains_any(trace_.text(helper.function),
                                        {"(char const*", "(std::__cxx11::basic_string", "(std::basic_string"});
    }
    pair_helpers(here, callers);
    drop_deadline(here);
    std::map<std::pair<std::int32_t, std::size_t>, std::vector<ReadSite*>> equally_often;
    for (ReadSite& read : here) {
      if (!read.is_taken && !read.repeats) equally_often[{clock_of(trace_, read.first), read.count}].push_back(&read);
    }
    for (const auto& [kind, group] : equally_often) pair_in_turn(group, callers);
    std::erase_if(here, [](const ReadSite& read) { return read.is_taken; });
    return here;
  }

  // The helpers of one class, or of none. If two take turns, or one is a destructor, they pair like brackets. After a
  // constructor's read, any other method's is a lap. One that takes a message, and has no such partner, stamps a log.
  void pair_helpers(std::vector<ReadSite>& reads, std::size_t callers) {
    std::map<std::string, std::vector<ReadSite*>> by_owner;
    for (ReadSite& read : reads) {
      if (!read.helper.name.empty()) by_owner[read.helper.owner].push_back(&read);
    }
    for (const auto& [owner, group] : by_owner) {
      std::map<std::string, std::size_t> counts;
      for (const ReadSite* read : group) counts[read->helper.name] += read->count;
      const std::string& opener = group.front()->helper.name;
      const bool is_made = opener == owner;
      const bool take_turns = counts.size() == 2 && counts.begin()->second == counts.rbegin()->second &&
                              !std::ranges::all_of(group, &ReadSite::takes_message);
      std::vector<ReadSite*> open;
      for (ReadSite* read : group) {
        if ((is_made || take_turns) && read->helper.name == opener) {
          open.push_back(read);
        } else if (!open.empty()) {
          join(*open.back(), *read, callers, Evidence::strong);
          // In a loop, the first lap follows the last one of the round before.
          if (!take_turns && open.back()->count < read->count) join(*group.back(), *read, callers, Evidence::strong);
          take_turns || read->helper.name.starts_with('~') ? open.pop_back() : void(open.back() = read);
        } else if (read->takes_message) {
          read->is_taken = true;
          uses_[trace_.calls[read->first].stack] = ReadUse::consumed;
        }
      }
    }
  }

  // A read that repeats is compared with the one before it. If that one is the odd one out, it only set a deadline.
  static void drop_deadline(std::vector<ReadSite>& reads) {
    const auto is_free = [](const ReadSite& read) { return !read.is_taken && !read.repeats; };
    const auto base = std::ranges::adjacent_find(
        reads, [&](const ReadSite& first, const ReadSite& next) { return is_free(first) && next.repeats; });
    if (base != reads.end() && std::ranges::count_if(reads, is_free) % 2 == 1) base->is_taken = true;
  }

  struct Contents {
    bool kernels = false, cuda = false;
  };
  [[nodiscard]] Contents contents(CallId first, CallId second, Contents found = {false, false}) const {
    for (const CallId id : between(first, second)) {
      if (trace_.calls[id].thread != trace_.calls[first].thread) continue;
      found.kernels |= is_launch(trace_.calls[id]);
      found.cuda |= is_cuda_call(trace_.calls[id]);
    }
    return found;
  }

  // Start, stop, start, stop; unless that would time the copies and leave every kernel out.
  void pair_in_turn(const std::vector<ReadSite*>& reads, std::size_t callers) {
    const std::size_t count = reads.size();
    for (std::size_t at = 1; count % 2 == 1 && at < count; ++at)
      join(*reads[at - 1], *reads[at], callers, count == 3 ? Evidence::order : Evidence::guess);
    if (count % 2 == 1) return;
    Contents timed;
    Contents gaps;
    for (std::size_t at = 1; count > 2 && at < count; ++at) {
      Contents& all = at % 2 == 1 ? timed : gaps;
      all = contents(reads[at - 1]->first, reads[at]->first, all);
    }
    const bool nested = gaps.kernels && !timed.kernels && timed.cuda;
    if (nested) join(*reads.front(), *reads.back(), callers, Evidence::guess);
    for (std::size_t at = nested ? 2 : 1; at < count; at += 2)
      join(*reads[at - 1], *reads[at], callers, count == 2 ? Evidence::only_two : Evidence::order);
  }

  const Trace& trace_;
  const Sites& sites_;
  Table<Stack, ReadUse>& uses_;
  std::vector<Candidate> found_;
};

}  // namespace

std::vector<Candidate> pair_by_order(const Trace& trace, const Sites& sites, std::span<const CallId> reads,
                                     Table<Stack, ReadUse>& uses) {
  return OrderPairer(trace, sites, uses).pair(reads);
}

}  // namespace kerntime
