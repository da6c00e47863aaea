#include <fmt/format.h>

#include <map>

#include "analysis/rules/rules.hpp"
#include "base/cuda_errors.hpp"
#include "base/words.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

constexpr std::uint64_t kMostThreads = 1024, kMostSharedByDefault = 48 << 10, kMostBlocksYZ = 65535, kMostThreadsZ = 64;
constexpr std::int32_t kOutOfResources = 701, kCooperativeTooLarge = 720, kNoCode = 209;

std::string remedy(const Shape& shape, std::int32_t result) {
  const auto& [x, y, z] = shape.block;
  if (std::ranges::count(shape.grid, 0) + std::ranges::count(shape.block, 0) != 0) return "no dimension may be 0";
  if (std::uint64_t{x} * y * z > kMostThreads) return "use at most 1024 threads in a block";
  if (z > kMostThreadsZ) return "use at most 64 threads in a block's z dimension";
  if (std::max(shape.grid[1], shape.grid[2]) > kMostBlocksYZ)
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

Findings launch_failed(const Facts& facts) {
  const Trace& trace = facts.trace;
  Findings findings;
  std::map<SiteId, std::size_t> index;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    // A library may try a launch to see whether it fits.
    if (!is_launch(call) || call.result == kSuccess || is_kernel_fault(call.result) || !facts.sites.origin(id).direct)
      continue;
    const auto [entry, added] = index.try_emplace(facts.sites.site(id), findings.size());
    if (!added) {
      ++findings[entry->second].count;
      continue;
    }
    const ShapeId shape = trace.shape_of(call);
    Finding finding{.rule = kLaunchFailed,
                    .place = facts.sites.place(id),
                    .message = fmt::format("this launch failed, so {} did not run", facts.sites.what(id)),
                    .detail = fmt::format("CUDA answered: {}.", describe_cuda_error(call.result)),
                    .fix = "check cudaGetLastError() after each launch."};
    if (shape) {
      const Shape& asked = trace.shapes[shape];
      finding.detail += fmt::format(
          " It asked for a grid of {} and blocks of {} threads{}. Any time taken around it means nothing.",
          in_words(asked.grid), in_words(asked.block),
          asked.shared_bytes != 0 ? fmt::format(" and {} of shared memory", counted(asked.shared_bytes, "byte")) : "");
      finding.fix = fmt::format("{}, and {}", remedy(asked, call.result), finding.fix);
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace kerntime::rules
