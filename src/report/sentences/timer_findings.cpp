#include <fmt/format.h>

#include "base/words.hpp"
#include "report/sentences/findings.hpp"

namespace kerntime::rules {
namespace {

std::string it_read(const TimerReading& reading) {
  return "It read " + reading_in_words(reading.value, reading.probe_time, reading.recorder);
}

std::string advice_to(const WaitBeforeRead& wait, const Finding& finding) {
  return fmt::format("call {} before this {}{}.", spelling_in(wait.framework).wait_for_all,
                     is_exact(finding.place) ? "line" : "clock read",
                     wait.by_timeit ? ", and at the end of what it times" : "");
}

Wording unbracketed(const EventsMissGpuWork& of, const Spelling& words) {
  Wording text{
      "these events do not bracket the GPU work submitted between them",
      fmt::format("{}{} runs on another stream, which is not ordered between the two events.",
                  of.reading ? fmt::format("They read {}. ", in_words(*of.reading)) : "", capitalized(of.work)),
      of.some_covered
          ? fmt::format("join that stream to the events' stream with {} before the second event.", words.join_streams)
          : fmt::format("record both events on that stream: {}.", words.record_in)};
  if (of.work_took) text.detail += fmt::format(" It took {}.", in_words(*of.work_took));
  if (of.read_too_soon) text.fix += fmt::format(" Then call {} on the second before this line.", words.wait_for_event);
  return text;
}

}  // namespace

Wording wording(const TimerMissesGpuWork& of, const Finding& finding) {
  const std::string outcome = !of.late ? "was only queued by then"
                              : *of.late > Time(0)
                                  ? fmt::format("finished {} later", in_words(*of.late))
                                  : "happened to finish in time, but nothing made the host wait for it";
  Wording text{"this timer stops before the GPU work it started has run",
               fmt::format("{}. {} {}.", it_read(of.reading), capitalized(of.work), outcome),
               advice_to(of.fix, finding)};
  if (!of.waits_elsewhere) return text;
  text.detail += " The wait inside the timer does not cover it.";
  text.fix = fmt::format("unless {} is meant to overlap what follows, wait for its stream too, or {}",
                         of.is_kernel ? "that kernel" : "that transfer", text.fix);
  return text;
}

Wording wording(const TimerIncludesEarlierWork& of, const Finding& finding) {
  return {"this timer starts while earlier GPU work is still running",
          fmt::format("{}, of which {} ({}) was spent waiting for {}.", it_read(of.reading), in_words(of.waiting),
                      percent(of.waiting, of.length),
                      of.work.empty() ? "work from before this part of the run" : words_of(of.work)),
          advice_to(of.fix, finding)};
}

Wording wording(const TimerIncludesStartup& of, const Finding& finding) {
  const bool is_native = of.framework == Framework::cuda;
  return {
      .message = "this timer includes start-up costs that are paid only once",
      .detail = fmt::format("{}, of which {} went to {}.", it_read(of.reading), in_words(of.start_up),
                            of.creates_context          ? "starting CUDA"
                            : is_native && !of.compiles ? "loading kernels or starting a library on first use"
                                                        : "compiling or loading kernels on first use"),
      .fix =
          of.creates_context && is_native
              ? fmt::format("before this {}, call cudaFree(0) to start CUDA, run each kernel once, and wait for them.",
                            spot_of(finding))
              : fmt::format("run the same work once before this {}, as a warm-up, and wait for it.", spot_of(finding)),
      .reads_at_most = true,  // part of start-up comes before the first call that can be seen
  };
}

Wording wording(const TimerCountsCpuTime& of, const Finding& /*finding*/) {
  return {"this timer counts CPU time, which stands still while the thread waits for the GPU",
          fmt::format("It read {}, and left out at least {} during which the thread slept and the GPU worked.",
                      in_words(of.reading), in_words(of.asleep)),
          fmt::format("read a clock of elapsed time at both ends, such as {}.",
                      of.framework == Framework::cuda ? "std::chrono::steady_clock or clock_gettime(CLOCK_MONOTONIC)"
                                                      : "time.perf_counter()")};
}

Wording wording(const EventsMissGpuWork& of, const Finding& /*finding*/) {
  const Spelling& words = spelling_in(of.framework);
  if (of.fault == EventsMissGpuWork::Fault::unbracketed) return unbracketed(of, words);
  if (of.fault == EventsMissGpuWork::Fault::unrecorded) {
    return {"one of these events was never recorded", "The call failed, and gave no time.",
            fmt::format("call {} on the first event before the work, and on the second after it.", words.record_event)};
  }
  return {"these events are read before the second one is known to be done",
          fmt::format("Nothing waits for the event recorded {}. {}", of.recorded,
                      of.reading ? "The GPU happened to have reached it, which is luck."
                                 : "The call failed with cudaErrorNotReady, and gave no time."),
          fmt::format("call {} on the second event before this line.", words.wait_for_event)};
}

Wording wording(const DebugBuild& of, const Finding& /*finding*/) {
  return {"this timed kernel was built for debugging",
          fmt::format(
              "{} was compiled with -G, which turns off the optimiser, so its time says little of a real build.{}",
              of.kernel,
              of.others != 0 ? fmt::format(" The same holds for {}.", counted(of.others, "other timed kernel")) : ""),
          "build without -G. -g and -lineinfo give lines, and leave kernels optimised."};
}

}  // namespace kerntime::rules
