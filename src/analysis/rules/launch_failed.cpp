#include <map>

#include "analysis/rules/shared.hpp"
#include "base/cuda_errors.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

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
    const LaunchFailed failure{facts.sites.what(id), call.result,
                               shape ? std::optional(trace.shapes[shape]) : std::nullopt};
    findings.push_back({.evidence = evidence_of(failure), .place = facts.sites.place(id)});
  }
  return findings;
}

}  // namespace

const Rule LaunchFailed::kRule{
    .name = "launch-failed",
    .severity = Severity::error,
    .title = "A launch failed",
    .meaning = "A launch of the program's own returned an error, so its kernel never ran.",
    .help = "Mend the launch, and check for errors after it. Any time taken round it means nothing.",
    .line = "the launch",
    .needs = {Sight::call_results},
    .find = launch_failed,
};

}  // namespace kerntime::rules
