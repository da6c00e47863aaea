#include <set>

#include "analysis/rules/shared.hpp"
#include "base/cuda_errors.hpp"
#include "resolve/semantics.hpp"

namespace kerntime::rules {
namespace {

constexpr std::size_t kMostListed = 4;
constexpr Result kAssertionFailed = 710;

// The launches that were not seen to end well before `report` told of the crash.
std::vector<CallId> suspects_of(const Facts& facts, CallId report) {
  const Trace& trace = facts.trace;
  std::vector<CallId> suspects;
  for (const CallId id : ids(trace.calls)) {
    if (id == report) break;
    const Call& call = trace.calls[id];
    const CallId wait = facts.order.waited_by(id);
    if (is_launch(call) && is_submission(trace, call) && call.context == trace.calls[report].context &&
        (!wait || trace.calls[wait].result != kSuccess)) {
      suspects.push_back(id);
    }
  }
  // A kernel that crashes leaves no record of its end, though a graph's other kernels do. NVIDIA's assert nothing.
  const bool asserted = trace.calls[report].result == kAssertionFailed;
  std::vector<CallId> likely = suspects;
  std::erase_if(likely, [&](CallId id) {
    const Call& call = trace.calls[id];
    return call.kind == CallKind::launch &&
           (facts.timeline.on_gpu(id) || (asserted && facts.sites.origin(id).by_math_library));
  });
  return likely.empty() ? suspects : likely;
}

Finding crash_finding(const Facts& facts, std::vector<CallId> suspects, CallId report) {
  std::set<SiteId> seen;
  std::erase_if(suspects, [&](CallId id) { return !seen.insert(facts.sites.site(id)).second; });
  const CallId first = suspects.empty() ? report : suspects.front();
  KernelCrashed crash{.kernel = suspects.empty() ? CallName() : facts.sites.what(first),
                      .reporter = facts.sites.name(report, first),
                      .result = facts.trace.calls[report].result,
                      .other_suspects = suspects.empty() ? 0 : suspects.size() - 1};
  for (std::size_t at = 1; at <= std::min(kMostListed, crash.other_suspects); ++at)
    crash.named.push_back(facts.sites.name(suspects[at], first));
  return {.evidence = evidence_of(std::move(crash)), .place = facts.sites.place(first)};
}

Findings kernel_crashed(const Facts& facts) {
  const Trace& trace = facts.trace;
  const auto report = std::ranges::find_if(trace.calls, is_kernel_fault, &Call::result);
  if (report == trace.calls.end()) return {};
  const CallId id(static_cast<std::size_t>(report - trace.calls.begin()));
  // Where launches block, each reports its own kernel's crash.
  const bool is_own = is_launch(*report) && trace.notice(NoticeKind::launch_blocking) != nullptr;
  return {crash_finding(facts, is_own ? std::vector{id} : suspects_of(facts, id), id)};
}

}  // namespace

const Rule KernelCrashed::kRule{
    .name = "kernel-crashed",
    .severity = Severity::error,
    .title = "A kernel crashed",
    .meaning = "A call reported that a kernel faulted, and nothing ran on the GPU after it.",
    .help = "Find the line inside the kernel with compute-sanitizer. Any time or result from then on means nothing.",
    .line = "its launch; else the first that may be it, with the others listed",
    .needs = {Sight::call_results},
    .find = kernel_crashed,
};

}  // namespace kerntime::rules
