#include <fmt/format.h>

#include "base/words.hpp"
#include "report/sentences/findings.hpp"
#include "report/timing_words.hpp"

namespace kerntime::rules {
namespace {

std::string size_in_words(std::uint64_t bytes) { return rate_in_words(static_cast<double>(bytes), "B"); }

std::pair<const char*, const char*> thing_and_remedy(SetupInLoop::Thing thing) {
  using Thing = SetupInLoop::Thing;
  switch (thing) {
    case Thing::memory: return {"allocates memory", "allocate once, before the loop, or use cudaMallocAsync()."};
    case Thing::host_memory: return {"pins memory", "pin one buffer before the loop, and use it again."};
    case Thing::scratch:
      return {"allocates memory", "keep its vectors outside the loop, and give it a workspace or a caching allocator."};
    case Thing::cache:
      return {"gives the framework's cached memory back",
              "let the cache keep it: take empty_cache() or free_all_blocks() out of the loop. If the line has no such "
              "call, the GPU's memory is full, so use less at a time."};
    case Thing::handle: return {"makes a handle", "make it once, before the loop."};
    case Thing::stream: return {"makes a stream", "make the streams once, before the loop."};
    case Thing::graph: break;
  }
  return {"instantiates a graph", "do that once, and change it with cudaGraphExecUpdate()."};
}

}  // namespace

Wording wording(const RecompiledInLoop& of, const Finding& finding) {
  return {
      fmt::format("this {} compiles again in each round", spot_of(finding)),
      fmt::format("{} was compiled {} more, which took {}.", of.kernel, counted(of.count, "time"), in_words(of.time)),
      std::string(spelling_in(of.framework).compile_once), true};
}

Wording wording(const ManagedPageFaults& of, const Finding& finding) {
  return {
      fmt::format("{} spends its time waiting for managed pages", of.kernel),
      fmt::format("In {}, page faults took {} of {} ({}){}.", counted(finding.count, "launch"), in_words(of.stalled),
                  in_words(of.time), percent(of.stalled, of.time),
                  of.bytes != 0 ? fmt::format(", and brought in {}", size_in_words(of.bytes)) : ""),
      "call cudaMemPrefetchAsync() before the launch, and before any timer of the kernel alone. The pages still have "
      "to move, so also keep the host away from them between launches.",
      true};
}

Wording wording(const ManySmallCopies& of, const Finding& /*finding*/) {
  return {"the number of these copies takes the time, not their bytes",
          fmt::format("{} moved {} in all, and took {}.", counted(of.count, "copy"), size_in_words(of.bytes),
                      in_words(of.time)),
          of.framework == Framework::cuda ? "gather the pieces in one buffer, and copy that."
                                          : "stack the pieces into one array, and copy that.",
          true};
}

Wording wording(const PageableCopy& of, const Finding& /*finding*/) {
  const double rate = static_cast<double>(of.bytes) / std::chrono::duration<double>(of.time).count();
  return {
      "this copy is slow because its memory is pageable",
      fmt::format("{} of {} in all took {}, at {}. Pinned memory {} {}.", counted(of.count, "copy"),
                  size_in_words(of.bytes), in_words(of.time), rate_in_words(rate, "B/s"),
                  of.is_measured ? "went in this run at" : "is taken to reach", rate_in_words(of.pinned_rate, "B/s")),
      std::string(spelling_in(of.framework).pin), true};
}

Wording wording(const SetupInLoop& of, const Finding& /*finding*/) {
  const auto [does, remedy] = thing_and_remedy(of.thing);
  return {fmt::format("this {} {} in every round", of.thing == SetupInLoop::Thing::cache ? "line" : of.call, does),
          fmt::format("In {}, the GPU idled for {} while that was done and undone.", counted(of.count, "round"),
                      in_words(of.time)),
          remedy, true};
}

Wording wording(const DefaultStreamSerialises& of, const Finding& /*finding*/) {
  return {
      "this work in the default stream keeps other streams from overlapping",
      fmt::format("The default stream waits for every other one, and they for it. So {} could not start until {} had "
                  "ended, {}.",
                  of.after, of.before, counted(of.count, "time")),
      "give it a stream of its own, or make the others with cudaStreamNonBlocking.", true};
}

Wording wording(const TensorCoresUnused& of, const Finding& /*finding*/) {
  return {"these matrix products do without tensor cores",
          fmt::format("FP32 products take {}, which is {} of the GPU's work. TF32 keeps 10 bits of each input's 23.",
                      in_words(of.time), percent(of.time, of.all_work)),
          fmt::format("if that precision will do, {}", spelling_in(of.framework).allow_tf32), true};
}

}  // namespace kerntime::rules
