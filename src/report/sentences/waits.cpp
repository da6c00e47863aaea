#include <fmt/format.h>

#include "analysis/summaries/wait_reason.hpp"
#include "base/cuda_errors.hpp"
#include "report/sentences/sentences.hpp"

namespace kerntime {
namespace {

std::string purpose_in_words(const WrittenWait& run) {
  const std::string other = words_of(run.other);
  switch (run.purpose) {
    case Purpose::redundant: return (other.empty() ? "its next run" : other) + " covers the same work";
    case Purpose::idle: return "nothing was running";
    case Purpose::timer:
      return fmt::format("the timer that {} {} relies on it", run.stops_timer ? "stops" : "starts", other);
    case Purpose::event_read: return other + " reads an event that it completes";
    case Purpose::query: return other + " asks about its work";
    case Purpose::other_stream: return fmt::format("it is what puts {} after that work", other);
    case Purpose::host_access:
      return other.empty() ? "a host function or a library uses memory that the work can reach"
                           : "the host then uses memory that the work can reach, " + other;
    case Purpose::unwatched: return "the host may then use memory that could not be watched";
    case Purpose::free: return other + " releases what that work may use";
    case Purpose::range: return "an NVTX or profiler range begins or ends after it";
    case Purpose::printf_order: return "it brings out a kernel's printf output";
    case Purpose::error_report: return "it reported that " + describe_cuda_error(run.result);
    case Purpose::last_wait:
      return run.in_window ? "nothing later in the window waits for that work"
                           : "nothing later waits for that work, or would report its errors";
    case Purpose::clock_read: return other + " reads the clock after it";
    case Purpose::library_clock: return "a library reads the clock after it, perhaps for a timer";
    case Purpose::cycle_counter:
      return "the program reads the cycle counter, perhaps for a timer that kerntime cannot see";
    case Purpose::host_memory:
      if (run.of_variable) return "the host may use a __managed__ variable, which kernels can reach";
      return other.empty() ? "a kernel has a pointer to memory that may be the host's"
                           : fmt::format("the host may use memory from {}, which kernels can reach", other);
    case Purpose::host_copy: return fmt::format("the host may use the memory that {} reads or writes", other);
    case Purpose::host_function: return fmt::format("the host may use what the function from {} wrote", other);
    case Purpose::other_threads: return "another thread that uses CUDA may rely on it";
    case Purpose::other_processes: return "another process or a device may rely on it, through MPI or shared memory";
    case Purpose::unknown_order: return "the program orders work in ways that kerntime cannot follow";
    case Purpose::early_start: return other + " may start before the work ahead of it ends";
    case Purpose::opaque_call:
      return fmt::format("kerntime has no model of {}, which may rely on it or give it work", other);
    case Purpose::freed_memory: return other + " may need the memory that a queued free gives back";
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

struct WaitExplainer {
  WaitVerdict verdict;

  std::string operator()(const WrittenWait& run) const {
    const char* opening = run.advice == Advice::remove            ? "Not needed"
                          : run.advice == Advice::move_after_loop ? "Needed only the last time"
                          : verdict == WaitVerdict::idle          ? "Harmless"
                          : verdict == WaitVerdict::unjudged      ? "Keep it, though kerntime cannot be sure"
                          : verdict == WaitVerdict::sometimes     ? "Needed in some of its runs"
                                                                  : "Needed";
    return fmt::format("{}: {}.", opening, purpose_in_words(run));
  }

  std::string operator()(ImpliedWait wait) const {
    switch (wait) {
      case ImpliedWait::hidden: return "It holds the host up, and nothing needs that.";
      case ImpliedWait::unpromised: return "It blocked, but CUDA does not promise that it will.";
      case ImpliedWait::framework_alone: return "The framework waits by itself, with no line of yours on its stack.";
      case ImpliedWait::no_line:
        return "Its stack has no line of the program's: a library made the call, or the compiler made it a tail call.";
      case ImpliedWait::jumped:
        return "The function that this line calls ends in a wait, which the compiler made a jump. To have it judged, "
               "compile host code with -fno-optimize-sibling-calls.";
      case ImpliedWait::profiler: return "PyTorch's profiler waits before it stops.";
      case ImpliedWait::framework: return "The framework waits by itself.";
      case ImpliedWait::library: return "The library waits by itself.";
      case ImpliedWait::proof: return "Its success proves that the work has finished.";
      case ImpliedWait::download: return "So the result is safe to use with no other wait.";
      case ImpliedWait::ordered: break;
    }
    return "It needs no wait before it.";
  }

  std::string operator()(const NeededByRanks& by) const {
    return fmt::format("It could go here, but may be needed on {}, so it stays.", ranks_in_words(by.ranks));
  }

  std::string operator()(const Difference& difference) const {
    return fmt::format("Needed: without it, {}.", clause_of(difference));
  }
};

}  // namespace

const char* name_of(WaitVerdict verdict) {
  constexpr std::array kNames = {"needed", "redundant", "sometimes", "idle", "unjudged", "implied", "hidden"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string explanation_of(const WaitSummary& wait) { return std::visit(WaitExplainer{wait.verdict}, wait.reason->of); }

std::string awaited_in_words(const WaitSummary& wait) {
  if (wait.awaited == Awaited::own_work) return "its own work";
  return wait.awaited == Awaited::unknown ? "nothing that can be named" : words_of(wait.work);
}

std::string clause_of(const Difference& difference) {
  switch (difference.kind) {
    case Difference::Kind::status: return fmt::format("the program exited with status {}", difference.status);
    case Difference::Kind::hang: return "the program did not finish in time";
    case Difference::Kind::data: return difference.now + " changed";
    case Difference::Kind::line_count: return "it printed a different number of lines";
    case Difference::Kind::no_gain: return "the program was no faster";
    case Difference::Kind::line: break;
  }
  return fmt::format(R"(it printed "{}" in place of "{}")", difference.now, difference.before);
}

}  // namespace kerntime
