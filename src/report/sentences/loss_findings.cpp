#include <fmt/format.h>

#include "base/words.hpp"
#include "report/sentences/findings.hpp"

namespace kerntime::rules {
namespace {

const char* caution_on_wait(const Finding& finding) {
  return finding.among_processes ? " Check first that no other process relies on this wait." : "";
}

std::string_view remedy_for(const HiddenSync& of) {
  using Cause = HiddenSync::Cause;
  switch (of.cause) {
    case Cause::copy: return spelling_in(of.framework).copy_and_go_on;
    case Cause::value: return "keep the value on the GPU, and read it once after the loop, or only every few steps.";
    case Cause::branch: return "choose on the GPU with where(), or test only every few steps.";
    case Cause::data_dependent_size:
      return "its result's size depends on the data. Keep the shape fixed: choose with where(mask, a, b), or multiply "
             "by the mask.";
    case Cause::grad_scaler:
      return "give the optimizer fused=True, so that it checks for overflow on the GPU, or use bfloat16 and no "
             "GradScaler.";
    case Cause::package: return "call it less often, or outside the loop.";
    case Cause::thrust:
      return "pass thrust::cuda::par_nosync, keep Thrust's vectors outside the loop, and leave results on the GPU.";
    case Cause::library: return "keep its results on the GPU, or call it outside the loop.";
    case Cause::memset: return "use cudaMemsetAsync().";
    case Cause::unload: return "unload it after the loop.";
    case Cause::allocation:
      return "allocate once, outside the loop; or, for device memory, use cudaMallocAsync() and cudaFreeAsync().";
    case Cause::framework_memory: break;
  }
  return "keep memory from one step to the next: a framework frees when it runs short, or is told to empty its cache.";
}

}  // namespace

Wording wording(const RedundantSync& of, const Finding& finding) {
  Wording text{of.last_is_needed ? "only the last run of this wait protects anything" : "this wait protects nothing",
               of.work.empty()
                   ? "Everything that it could wait for has been waited for already."
                   : fmt::format("It waits for {}. What follows is ordered after that anyway, and {} waits for it too.",
                                 of.work, of.cover.empty() ? "its next run" : words_of(of.cover)),
               of.last_is_needed ? "move it after the loop." : "remove it."};
  if (of.cost) text.detail += fmt::format(" It cost {}.", *of.cost > Time(0) ? in_words(*of.cost) : "no time here");
  text.detail += caution_on_wait(finding);
  if (of.accesses_unseen) {
    text.fix = fmt::format("unless {}the host then reads memory that the GPU writes, {}",
                           of.timers_unseen ? "a timer needs it, or " : "", text.fix);
  }
  if (!of.last_is_needed && !of.work.empty()) text.fix += " A kernel's error will then be reported by the later wait.";
  return text;
}

Wording wording(const HiddenSync& of, const Finding& finding) {
  const bool names_package = !of.within.empty() && is_exact(finding.place);  // a place in words has it already
  return {
      .message =
          fmt::format("this {}{} makes the host wait for the GPU", of.call, names_package ? " in " + of.within : ""),
      .detail = fmt::format("It blocked {} for {} in all, until {} had finished. Nothing more is queued meanwhile.{}",
                            counted(of.count, "time"), in_words(of.blocked),
                            of.work.empty() ? "its own kernel" : words_of(of.work), caution_on_wait(finding)),
      .fix = std::string(remedy_for(of)),
      .gives_count = true,
  };
}

Wording wording(const LaunchBound& of, const Finding& /*finding*/) {
  const auto each = [&](Time time) { return in_words(time / static_cast<Time::rep>(of.kernels)); };
  Wording text{
      .message = "launching these kernels takes longer than running them",
      .detail = fmt::format(
          "Each of {} ran for {} but took {} to launch, recording included. The GPU was busy {} of the time.",
          counted(of.kernels, "kernel"), each(of.gpu_busy), each(of.launching), percent(of.gpu_busy, of.length)),
      .fix = std::string(spelling_in(of.framework).launch_less),
      .gives_count = true,
  };
  if (of.round_trips == 0) return text;
  text.detail +=
      fmt::format(" The loop also waits {} for a few bytes, in {}.", counted(of.round_trips, "time"), of.round_trip);
  text.fix = "make the loop's decisions on the GPU, or read back only every few rounds. Then " + text.fix;
  return text;
}

Wording wording(const GpuStarved& of, const Finding& finding) {
  Wording text{
      fmt::format("the GPU sits idle while the host works its way to this {}", spot_of(finding)),
      fmt::format("In {} of this loop, the GPU had nothing to do for {} ({}). The host spends {} outside CUDA ",
                  in_words(of.loop), in_words(of.idle), percent(of.idle, of.loop), in_words(of.typical_gap)),
      fmt::format(
          "make that host code faster, or overlap it with the GPU's work: prepare the next round before waiting.{}",
          of.framework == Framework::torch ? " For a DataLoader, raise num_workers and set pin_memory=True." : "")};
  if (of.after.empty()) {
    text.detail += of.before.empty() ? fmt::format("between one run of this {} and the next.", spot_of(finding))
                                     : fmt::format("between {} and here.", of.before);
  } else {
    text.message =
        fmt::format("the GPU sits idle while the host is in this {}", is_exact(finding.place) ? "line" : "function");
    text.detail += fmt::format("before {}. Samples found it here for {:.0f}% of the idle time{}.", of.after,
                               100 * of.share, of.within.empty() ? "" : ", mostly in " + of.within);
  }
  if (finding.among_processes) text.detail += " Some of that may be a wait for another process.";
  return text;
}

Wording wording(const UnderfilledGpu& of, const Finding& /*finding*/) {
  const double room = threads_held_by(of.device);
  const double share = 100 * threads_in(of.shape) / room;
  return {fmt::format("{} leaves most of the GPU empty", of.kernel),
          fmt::format("Its {}×{} threads are {} of the {} that this GPU's {} multiprocessors hold, and its launches of "
                      "this shape take {} of all kernel time.",
                      product(of.shape.grid), product(of.shape.block),
                      share < 0.1 ? "under 0.1%" : fmt::format("{:.1f}%", share),
                      with_commas(static_cast<std::uint64_t>(room)), of.device.multiprocessors,
                      percent(of.time, of.all_kernels)),
          "if there is work for more threads, launch more blocks: cudaOccupancyMaxPotentialBlockSize() gives a full "
          "shape."};
}

}  // namespace kerntime::rules
