#include <fmt/format.h>

#include <utility>

#include "analysis/summaries/timer_reason.hpp"
#include "base/words.hpp"
#include "report/sentences/breakdown.hpp"
#include "report/sentences/sentences.hpp"
#include "resolve/visibility.hpp"

namespace kerntime {
namespace {

std::string sentence_on(const TimerReason& reason) {
  using Kind = TimerReason::Kind;
  switch (reason.kind) {
    case Kind::none: break;
    case Kind::host_only: return "It times host code only.";
    case Kind::little_work:
      return fmt::format(
          "It covers its GPU work, but that is {} of it, so it is no measure of the kernels.",
          reason.part * 200 <= reason.length ? "under 1%" : "only " + percent(reason.part, reason.length));
    case Kind::spins: return "It counts CPU time, and is right only as long as the thread spins while it waits.";
    case Kind::laps: return "No wait ends it, so one lap alone may be far off, but the laps are right in sum.";
    case Kind::rate: return "No wait ends it, but the loop keeps pace with the GPU, so it is right on average.";
    case Kind::profilers_own: return "It is the profiler's own, round all that it recorded, and is right.";
    case Kind::launching: return "It measured launching, not the kernels.";
    case Kind::beside_events: return "It measured launching, and events time the same work on the GPU.";
    case Kind::crashed: return "A kernel crashed, so its reading means nothing.";
    case Kind::misses_little:
      return "No wait that was recorded covers all its work, but that changed the reading by little or nothing.";
    case Kind::unfollowed:
      return fmt::format(
          "No wait is known to cover all its work, but kerntime cannot follow the order that {} may make.",
          reason.call);
    case Kind::polled:
      return "No wait covers its kernel. It is right only if the host polls a flag that the kernel sets.";
    case Kind::unpromised_wait:
      return fmt::format("It is right only as long as {} waits, which CUDA does not promise.", reason.call);
    case Kind::warm_up: return "It includes start-up, but its work is timed again later, so it is taken for a warm-up.";
    case Kind::may_compile:
      return fmt::format("{} of it passed on the host just before a kernel was loaded, and may be compilation.",
                         percent(reason.part, reason.length));
    case Kind::far_from_elapsed: return "It counts CPU time, which was far from the time that passed.";
    case Kind::read_too_soon: return "It is read before the GPU is known to have reached it.";
    case Kind::misses_stream: return "It leaves out work on another stream.";
    case Kind::misses_work: return "It stops before its work has run.";
    case Kind::failed_launch: return "A launch inside it failed.";
    case Kind::earlier_work: return "It includes waiting for earlier work.";
    case Kind::start_up: return "It includes start-up.";
    case Kind::cpu_time: return "It counts CPU time, and the thread slept.";
  }
  return {};
}

// Empty if that is kernels.
std::string what_it_measured(const TimerSummary& timer) {
  using Kind = TimerReason::Kind;
  if (!timer.account || (timer.reason->kind != Kind::none && timer.reason->kind != Kind::little_work)) return "";
  Account rest = *timer.account;
  if (rest[Cost::kernels] >= rest.programs() / 2) return "";
  const Time kernels = std::exchange(rest[Cost::kernels], Time(0));
  const Cost cost = rest.largest();
  if (rest[cost] <= kernels || cost == Cost::other) return "";
  return fmt::format("{} {} ({}).",
                     timer.reason->kind == Kind::none ? "It is right, and mostly measured" : " The largest part is",
                     words_of(cost), percent(rest[cost], timer.account->total()));
}

}  // namespace

const char* name_of(TimerVerdict verdict) {
  constexpr std::array kNames = {"right", "wrong", "launching", "unjudged"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string reading_in_words(Time reading, Time recorders_part, RecordedBy recorder) {
  if (recorders_part * 50 <= reading || recorders_part > reading) return in_words(reading);
  return fmt::format("{} ({} of it {}'s)", in_words(reading), in_words(recorders_part),
                     recorder == RecordedBy::kerntime ? "kerntime" : "the profiler");
}

std::string explanation_of(const TimerSummary& timer) {
  std::string text = sentence_on(*timer.reason) + what_it_measured(timer);
  if (const std::size_t runs = timer.reason->runs.value_or(timer.count); runs < timer.count)
    text += fmt::format(" That is so in {} of its {}.", runs, counted(timer.count, "run"));
  if (timer.verdict == TimerVerdict::right && timer.reading && timer.stretch * 10 > *timer.reading) {
    text += fmt::format("{}Up to {} of this reading may be kerntime's, which slows graphs and short blocks.",
                        text.empty() ? "It covers its work. " : " ",
                        percent(std::min(timer.stretch, *timer.reading), *timer.reading));
  }
  return text;
}

}  // namespace kerntime
