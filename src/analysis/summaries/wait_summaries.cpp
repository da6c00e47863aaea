#include <fmt/format.h>

#include <map>

#include "analysis/rules/rules.hpp"
#include "analysis/summaries/summaries.hpp"
#include "analysis/waits/host_accesses.hpp"
#include "base/cuda_errors.hpp"
#include "base/names.hpp"
#include "base/words.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// Names the line on which the timer is written, not one inside a stopwatch's helper.
std::string timer_edge_in_words(const Facts& facts, const JudgedWait& run) {
  auto timer = std::ranges::find(facts.timers, run.because, &Timer::stop);
  const bool stops = timer != facts.timers.end() && !timer->by_events();
  if (!stops) timer = std::ranges::find(facts.timers, run.because, &Timer::start);
  return fmt::format("that {} {} relies on it", stops ? "stops" : "starts",
                     facts.sites.where(run.because, run.wait, timer->key_frame(facts.sites, run.because)));
}

// The runtime looks variables up inside whichever call comes first, so that call's line says nothing about them.
bool is_variable(const Trace& trace, CallId allocation) {
  return contains_any(trace.text(trace.calls[allocation].name), {"GetGlobal", "GetManaged"});
}

std::string purpose_in_words(const Facts& facts, const JudgedWait& run) {
  const auto other = [&] { return facts.sites.name(run.because, run.wait); };
  switch (run.purpose) {
    case Purpose::redundant: return cover_in_words(run, facts.sites) + " covers the same work";
    case Purpose::idle: return "nothing was running";
    case Purpose::timer: return "the timer " + timer_edge_in_words(facts, run);
    case Purpose::event_read: return fmt::format("{} reads an event that it completes", other());
    case Purpose::query: return fmt::format("{} asks about its work", other());
    case Purpose::other_stream: return fmt::format("it is what puts {} after that work", other());
    case Purpose::host_access:
      if (!is_judgeable(facts, run.because)) return "a host function or a library uses memory that the work can reach";
      return fmt::format("the host then uses memory that the work can reach, {}",
                         facts.sites.where(run.because, run.wait));
    case Purpose::unwatched: return "the host may then use memory that could not be watched";
    case Purpose::free: return fmt::format("{} releases what that work may use", other());
    case Purpose::range:
      return facts.trace.imported ? "a range begins or ends after it" : "an NVTX range begins or ends after it";
    case Purpose::printf_order: return "it brings out a kernel's printf output";
    case Purpose::error_report: return "it reported that " + describe_cuda_error(facts.trace.calls[run.wait].result);
    case Purpose::last_wait:
      return facts.trace.window() != nullptr ? "nothing later in the window waits for that work"
                                             : "nothing later waits for that work, or would report its errors";
    case Purpose::clock_read: return fmt::format("{} reads the clock after it", other());
    case Purpose::library_clock: return "a library reads the clock after it, perhaps for a timer";
    case Purpose::host_memory:
      if (run.because && is_variable(facts.trace, run.because)) {
        return "the host may use a __managed__ variable, which kernels can reach";
      }
      return run.because ? fmt::format("the host may use memory from {}, which kernels can reach", other())
                         : "a kernel has a pointer to memory that may be the host's";
    case Purpose::host_copy: return fmt::format("the host may use the memory that {} reads or writes", other());
    case Purpose::host_function: return fmt::format("the host may use what the function from {} wrote", other());
    case Purpose::other_threads: return "another thread that uses CUDA may rely on it";
    case Purpose::other_processes: return "another process or a device may rely on it, through MPI or shared memory";
    case Purpose::unknown_order: return "the program orders work in ways that kerntime cannot follow";
    case Purpose::early_start: return fmt::format("{} may start before the work ahead of it ends", other());
    case Purpose::opaque_call:
      return fmt::format("kerntime has no model of {}, which may rely on it or give it work", other());
    case Purpose::freed_memory: return fmt::format("{} may need the memory that a queued free gives back", other());
    case Purpose::blocked: return "it blocked while nothing that kerntime saw was running";
    case Purpose::before_window: return "it may be for work from before the window";
    case Purpose::unseen_target:
      return "the trace does not give the stream or event of this wait, or of a call near it";
    case Purpose::unseen_work: return "it may be for work that the trace does not show";
    case Purpose::unseen_clock: return "a timer whose clock reads the trace does not show may need it";
    case Purpose::unseen_event_read: return "the program uses events, which may be a timer's";
  }
  return {};
}

void judge_written(const Facts& facts, const WaitLine& line, WaitSummary& summary) {
  const auto kept = std::ranges::find_if_not(line.runs, may_go, &JudgedWait::purpose);
  const auto unjudged = std::ranges::find_if(line.runs, is_unjudged, &JudgedWait::purpose);
  const auto redundant = std::ranges::find(line.runs, Purpose::redundant, &JudgedWait::purpose);
  const auto say = [&](const char* verdict, const char* opening, const JudgedWait& run) {
    summary.verdict = verdict;
    summary.explanation = fmt::format("{}: {}.", opening, purpose_in_words(facts, run));
  };
  if (line.advice == Advice::remove) return say("redundant", "Not needed", *redundant);
  if (line.advice == Advice::move_after_loop) return say("redundant", "Needed only the last time", *kept);
  if (kept == line.runs.end()) return say("idle", "Harmless", line.runs.front());
  if (unjudged != line.runs.end()) return say("unjudged", "Keep it, though kerntime cannot be sure", *unjudged);
  if (redundant != line.runs.end()) return say("sometimes", "Needed in some of its runs", *kept);
  say("needed", "Needed", *kept);
}

void judge_implied(const Facts& facts, CallId wait, const StallLine* stalls, WaitSummary& summary) {
  const Call& call = facts.trace.calls[wait];
  summary.verdict = "implied";
  if (stalls != nullptr && rules::is_hidden_sync(*stalls)) {
    summary.verdict = "hidden";
    summary.explanation = "It holds the host up, and nothing needs that.";
  } else if (!is_wait(facts.trace, call) && !is_proof(call)) {
    summary.explanation = "It blocked, but CUDA does not promise that it will.";
  } else if (!facts.sites.is_placed(wait) && facts.trace.scripted) {
    summary.explanation = "The framework waits by itself, with no line of yours on its stack.";
  } else if (!facts.sites.is_placed(wait)) {
    summary.verdict = "unjudged";
    summary.explanation =
        "Its stack has no line of the program's: a library made the call, or the compiler made it a tail call.";
  } else if (facts.sites.origin(wait).jumped && is_explicit_wait(call)) {
    summary.verdict = "unjudged";
    summary.explanation =
        "The function that this line calls ends in a wait, which the compiler made a jump. To have it judged, compile "
        "host code with -fno-optimize-sibling-calls.";
  } else if (call.has(CallFlag::by_profiler)) {
    summary.explanation = "PyTorch's profiler waits before it stops.";
  } else if (!facts.sites.origin(wait).direct) {
    summary.explanation =
        facts.sites.is_in_python(wait) ? "The framework waits by itself." : "The library waits by itself.";
  } else if (is_proof(call)) {
    summary.explanation = "Its success proves that the work has finished.";
  } else if (call.kind == CallKind::copy && facts.trace.transfers[call.about<Transfer>()].to.memory != Memory::device) {
    summary.explanation = "So the result is safe to use with no other wait.";
  } else {
    summary.explanation = "It needs no wait before it.";
  }
}

struct Line {
  CallId example, work;
  CallId promised;  // one of its calls that is sure to wait
  std::size_t count = 0;
  Time blocked{}, longest{-1};
  const WaitLine* written = nullptr;
  const StallLine* stalls = nullptr;

  void add(const Trace& trace, CallId wait, CallId for_work) {
    const Time length = span_of(trace.calls[wait]).length();
    ++count;
    if (is_wait(trace, trace.calls[wait])) promised = wait;
    blocked += length;
    if (!example || (for_work && length > longest)) {
      example = wait;
      work = for_work;
      if (for_work) longest = length;
    }
  }
};

// An allocator asks whether its old blocks are free again, and never waits for that.
bool is_a_frameworks_query(const Facts& facts, CallId id) {
  return facts.trace.scripted && is_proof(facts.trace.calls[id]) && !facts.sites.origin(id).direct &&
         facts.sites.origin(id).api != "query()";
}

// Where a line copies a value and waits for the copy, what it really waits for is the work before that.
bool is_own_copy(const Facts& facts, CallId work, CallId wait) {
  return work && !is_launch(facts.trace.calls[work]) && facts.sites.site(work) == facts.sites.site(wait);
}

}  // namespace

std::vector<WaitSummary> summarize_waits(const Facts& facts) {
  const Trace& trace = facts.trace;
  std::map<SiteId, Line> lines;  // sites are numbered in the order in which they first ran
  // A host function's start covers the work ahead of it, which leaves only the function for the program's wait.
  std::map<CallId, CallId> host_function_of;
  std::map<CallId, CallId> behind_the_copy;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (const CallId wait = is_work(trace, call) ? facts.order.waited_by(id) : CallId();
        wait && is_own_copy(facts, facts.timeline.last_covered_by(wait), wait) && !is_own_copy(facts, id, wait)) {
      behind_the_copy[wait] = id;
    }
    if (call.kind == CallKind::host_function) host_function_of[facts.order.waited_by(id)] = id;
    CallId work = facts.timeline.last_covered_by(id);
    if (!work && host_function_of.contains(id)) work = host_function_of[id];
    if (const auto behind = behind_the_copy.extract(id)) work = behind.mapped();
    const bool waits = blocking_of(trace, call) >= Blocking::earlier_work &&
                       call.kind != CallKind::host_function_start && !is_a_frameworks_query(facts, id);
    if (waits && (work || is_explicit_wait(call))) lines[facts.sites.site(id)].add(trace, id, work);
  }
  for (const WaitLine& line : facts.waits) lines[facts.sites.site(line.runs.front().wait)].written = &line;
  for (const StallLine& line : facts.stalls) {
    Line& entry = lines[facts.sites.site(line.stalls.front().call)];
    entry.stalls = &line;
    const std::size_t runs = entry.count;
    for (const Stall& stall : line.stalls) {
      if (runs == 0 || !is_wait(trace, trace.calls[stall.call])) entry.add(trace, stall.call, stall.work);
    }
    if (runs != 0) entry.count = runs;  // a copy that blocks and the wait after it are one run of the line
  }

  std::vector<WaitSummary> summaries;
  for (const auto& [site, line] : lines) {
    WaitSummary summary{.place = facts.sites.place(line.example),
                        .is_explicit = line.written != nullptr,
                        .count = line.count,
                        .blocked = line.blocked};
    if (line.work && facts.sites.site(line.work) == site && facts.sites.is_placed(line.work)) {
      summary.waits_for = "its own work";
    } else if (line.work) {
      summary.waits_for =
          is_launch(trace.calls[line.work]) ? facts.sites.what(line.work) : facts.sites.name(line.work, line.example);
    }
    if (!line.work && trace.imported) summary.waits_for = "nothing that can be named";
    if (line.written != nullptr) {
      judge_written(facts, *line.written, summary);
    } else {
      judge_implied(facts, line.promised ? line.promised : line.example, line.stalls, summary);
    }
    summaries.push_back(std::move(summary));
  }
  return summaries;
}

}  // namespace kerntime
