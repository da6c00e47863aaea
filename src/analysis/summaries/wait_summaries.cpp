#include <map>

#include "analysis/summaries/summaries.hpp"
#include "analysis/summaries/wait_reason.hpp"
#include "analysis/waits/host_accesses.hpp"
#include "base/names.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// The runtime looks variables up inside whichever call comes first, so that call's line says nothing about them.
bool is_variable(const Trace& trace, CallId allocation) {
  return contains_any(trace.text(trace.calls[allocation].name), {"GetGlobal", "GetManaged"});
}

WrittenWait reason_for(const Facts& facts, const JudgedWait& run, Advice advice) {
  const Sites& sites = facts.sites;
  WrittenWait reason{.purpose = run.purpose,
                     .advice = advice,
                     .result = facts.trace.calls[run.wait].result,
                     .in_window = facts.trace.window() != nullptr};
  if (run.purpose == Purpose::timer) {
    auto timer = std::ranges::find(facts.timers, run.because, &Timer::stop);
    reason.stops_timer = timer != facts.timers.end() && !timer->by_events();
    if (!reason.stops_timer) timer = std::ranges::find(facts.timers, run.because, &Timer::start);
    reason.other = sites.where(run.because, run.wait, timer->key_frame(sites, run.because));
  } else if (run.purpose == Purpose::host_access) {
    if (is_judgeable(facts, run.because)) reason.other = sites.where(run.because, run.wait);
  } else if (run.purpose == Purpose::redundant) {
    reason.other = name_of_cover(run, sites);
  } else if (run.because) {
    reason.of_variable = run.purpose == Purpose::host_memory && is_variable(facts.trace, run.because);
    reason.other = sites.name(run.because, run.wait);
  }
  return reason;
}

// The verdict on a line that the user wrote as a wait, and the run that shows why.
std::pair<WaitVerdict, const JudgedWait&> judge_written(const WaitLine& line) {
  const auto kept = std::ranges::find_if_not(line.runs, may_go, &JudgedWait::purpose);
  const auto unjudged = std::ranges::find_if(line.runs, is_unjudged, &JudgedWait::purpose);
  const auto redundant = std::ranges::find(line.runs, Purpose::redundant, &JudgedWait::purpose);
  if (line.advice != Advice::keep) return {WaitVerdict::redundant, line.advice == Advice::remove ? *redundant : *kept};
  if (kept == line.runs.end()) return {WaitVerdict::idle, line.runs.front()};
  if (unjudged != line.runs.end()) return {WaitVerdict::unjudged, *unjudged};
  return {redundant != line.runs.end() ? WaitVerdict::sometimes : WaitVerdict::needed, *kept};
}

// Also where no line of the user's is on the call's stack.
bool uses_framework(const Facts& facts, CallId id) {
  return facts.sites.is_placed(id) ? facts.sites.origin(id).through_framework : facts.sees(Sight::script);
}

ImpliedWait judge_implied(const Facts& facts, CallId wait, const StallLine* stalls) {
  const Call& call = facts.trace.calls[wait];
  const Origin& origin = facts.sites.origin(wait);
  if (stalls != nullptr && stalls->is_hidden_wait()) return ImpliedWait::hidden;
  if (!is_wait(facts.trace, call) && !is_proof(call)) return ImpliedWait::unpromised;
  if (!facts.sites.is_placed(wait))
    return uses_framework(facts, wait) ? ImpliedWait::framework_alone : ImpliedWait::no_line;
  if (origin.jumped && is_explicit_wait(call)) return ImpliedWait::jumped;
  if (call.has(CallFlag::by_profiler)) return ImpliedWait::profiler;
  if (!origin.direct) return origin.through_framework ? ImpliedWait::framework : ImpliedWait::library;
  if (is_proof(call)) return ImpliedWait::proof;
  const bool downloads =
      call.kind == CallKind::copy && facts.trace.transfers[call.about<Transfer>()].to.memory != Memory::device;
  return downloads ? ImpliedWait::download : ImpliedWait::ordered;
}

WaitVerdict verdict_on(ImpliedWait wait) {
  if (wait == ImpliedWait::no_line || wait == ImpliedWait::jumped) return WaitVerdict::unjudged;
  return wait == ImpliedWait::hidden ? WaitVerdict::hidden : WaitVerdict::implied;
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
  return is_proof(facts.trace.calls[id]) && !facts.sites.origin(id).direct && uses_framework(facts, id) &&
         facts.sites.origin(id).request != Request::poll;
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
      summary.awaited = Awaited::own_work;
    } else if (line.work) {
      summary.awaited = Awaited::named;
      summary.work =
          is_launch(trace.calls[line.work]) ? facts.sites.what(line.work) : facts.sites.name(line.work, line.example);
    } else if (!facts.sees(Sight::every_wait)) {
      summary.awaited = Awaited::unknown;
    }
    if (line.written != nullptr) {
      const auto [verdict, run] = judge_written(*line.written);
      summary.verdict = verdict;
      summary.reason = wait_reason(reason_for(facts, run, line.written->advice));
    } else {
      const ImpliedWait implied = judge_implied(facts, line.promised ? line.promised : line.example, line.stalls);
      summary.verdict = verdict_on(implied);
      summary.reason = wait_reason(implied);
    }
    summaries.push_back(std::move(summary));
  }
  return summaries;
}

}  // namespace kerntime
