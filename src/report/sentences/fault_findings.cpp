#include <fmt/format.h>

#include <algorithm>

#include "base/cuda_errors.hpp"
#include "base/words.hpp"
#include "measure/launch_limits.hpp"
#include "report/sentences/findings.hpp"

namespace kerntime::rules {
namespace {

constexpr std::uint64_t kMostSharedByDefault = 48 << 10;
constexpr std::int32_t kOutOfResources = 701, kCooperativeTooLarge = 720, kNoCode = 209;

std::string remedy(const Shape& shape, std::int32_t result) {
  const auto& [x, y, z] = shape.block;
  if (std::ranges::count(shape.grid, 0) + std::ranges::count(shape.block, 0) != 0) return "no dimension may be 0";
  if (std::uint64_t{x} * y * z > measure::kMostThreadsInBlock) return "use at most 1024 threads in a block";
  if (z > measure::kLargestBlock[2]) return "use at most 64 threads in a block's z dimension";
  if (std::max(shape.grid[1], shape.grid[2]) > measure::kLargestGrid[1])
    return "use at most 65535 blocks in a grid's y and z dimensions";
  if (result == kCooperativeTooLarge) return "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor()";
  if (result == kOutOfResources) return "use a smaller block, since this one needs more registers than there are";
  if (result == kNoCode) return "compile for this GPU, with -arch=native";
  if (shape.shared_bytes > kMostSharedByDefault) {
    return "use less shared memory, or allow more than 48 KiB with cudaFuncSetAttribute()";
  }
  return "correct the launch";
}

}  // namespace

Wording wording(const MissingSync& of, const Finding& finding) {
  using By = MissingSync::By;
  const Spelling& words = spelling_in(of.framework);
  const bool is_presumed = of.other_is_kernel && of.bytes == 0;
  const std::string other = fmt::format("{} {}{}{} the same {}", capitalized(of.other), is_presumed ? "may " : "",
                                        of.other_writes ? "write" : "read", is_presumed ? "" : "s",
                                        of.bytes != 0 ? counted(of.bytes, "byte") : "memory");
  const std::string overlap =
      of.too_soon ? fmt::format(" In this run, the {} {} too soon.",
                                of.by != By::host ? "later one started" : "access came", in_words(*of.too_soon))
                  : "";
  if (of.by != By::host) {
    const char* work = of.by == By::kernel ? "launch" : (of.by == By::copy ? "copy" : "memset");
    const bool is_only_given = of.by == By::kernel && of.bytes == 0;
    const char* verb = is_only_given ? "gets" : (of.writes ? "overwrites" : "reads");
    const bool may_be_reused = of.framework == Framework::torch && of.writes && of.other_is_first;
    const bool is_on_its_way = of.other_is_staged && of.other_is_first;
    return {fmt::format("this {} {} memory that unordered GPU work {}", work, verb,
                        of.other_writes && (!of.writes || is_only_given) ? "writes" : "uses"),
            other + " on another stream, and nothing orders the two." +
                (is_on_its_way ? " A copy from pageable memory returns while its data is still on its way." : "") +
                overlap,
            fmt::format("use one stream for both, or make {} wait with {} and {}.",
                        of.other_is_first ? fmt::format("this {}'s stream", work) : "that stream", words.record_event,
                        words.join_streams) +
                (may_be_reused ? " If this is a new tensor in a freed one's memory, call record_stream() on that one, "
                                 "with the stream that uses it, before it is freed."
                               : "")};
  }
  return {of.writes ? "the host overwrites memory that the GPU may still be using"
                    : "the host reads memory that the GPU may still be writing",
          other + ", and nothing has waited for it." + overlap,
          fmt::format("wait for that work before this {}, with {}{}.", is_exact(finding.place) ? "line" : "access",
                      of.framework == Framework::cuda ? "cudaStreamSynchronize() or " : "", words.wait_for_all)};
}

Wording wording(const LaunchFailed& of, const Finding& /*finding*/) {
  Wording text{fmt::format("this launch failed, so {} did not run", of.kernel),
               fmt::format("CUDA answered: {}.", describe_cuda_error(of.result)),
               "check cudaGetLastError() after each launch."};
  if (!of.shape) return text;
  const Shape& asked = *of.shape;
  text.detail += fmt::format(
      " It asked for a grid of {} and blocks of {} threads{}. Any time taken around it means nothing.",
      in_words(asked.grid), in_words(asked.block),
      asked.shared_bytes != 0 ? fmt::format(" and {} of shared memory", counted(asked.shared_bytes, "byte")) : "");
  text.fix = fmt::format("{}, and {}", remedy(asked, of.result), text.fix);
  return text;
}

Wording wording(const KernelCrashed& of, const Finding& /*finding*/) {
  Wording text{of.kernel.empty()
                   ? "an earlier kernel crashed"
                   : fmt::format("{}{} crashed", of.kernel, of.other_suspects == 0 ? "" : ", or a later kernel,"),
               fmt::format("{} reported that {}. Nothing ran on the GPU after that, so any time or result from here "
                           "on means nothing.",
                           capitalized(of.reporter), describe_cuda_error(of.result)),
               "run the program under compute-sanitizer, which names the line inside the kernel."};
  if (of.other_suspects == 0) return text;
  std::vector<std::string> others;
  others.reserve(of.named.size() + 1);
  for (const CallName& named : of.named) others.push_back(words_of(named));
  if (of.other_suspects > others.size()) others.push_back(fmt::format("{} more", of.other_suspects - others.size()));
  text.detail += fmt::format(" It may also have been {}.", fmt::join(others, ", or "));
  text.fix += " With CUDA_LAUNCH_BLOCKING=1, kerntime can tell which kernel it was.";
  return text;
}

}  // namespace kerntime::rules
