#include <fmt/format.h>

#include <set>

#include "analysis/rules/rules.hpp"
#include "base/cuda_errors.hpp"
#include "resolve/libraries.hpp"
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
           (facts.timeline.on_gpu(id) || (asserted && is_from_math_library(trace, call)));
  });
  return likely.empty() ? suspects : likely;
}

Finding crash_finding(const Facts& facts, std::vector<CallId> suspects, CallId report) {
  std::set<SiteId> seen;
  std::erase_if(suspects, [&](CallId id) { return !seen.insert(facts.sites.site(id)).second; });
  const CallId first = suspects.empty() ? report : suspects.front();
  const bool is_known = suspects.size() == 1;
  Finding finding{
      .rule = kKernelCrashed,
      .place = facts.sites.place(first),
      .message = suspects.empty()
                     ? "an earlier kernel crashed"
                     : fmt::format("{}{} crashed", facts.sites.what(first), is_known ? "" : ", or a later kernel,"),
      .detail = fmt::format("{} reported that {}. Nothing ran on the GPU after that, so any time or result from here "
                            "on means nothing.",
                            capitalized(facts.sites.name(report, first)),
                            describe_cuda_error(facts.trace.calls[report].result)),
      .fix = "run the program under compute-sanitizer, which names the line inside the kernel."};
  if (suspects.size() < 2) return finding;
  std::vector<std::string> others;
  for (const CallId id : std::span(suspects).subspan(1, std::min(kMostListed, suspects.size() - 1))) {
    others.push_back(facts.sites.name(id, first));
  }
  if (suspects.size() > others.size() + 1)
    others.push_back(fmt::format("{} more", suspects.size() - others.size() - 1));
  finding.detail += fmt::format(" It may also have been {}.", fmt::join(others, ", or "));
  finding.fix += " With CUDA_LAUNCH_BLOCKING=1, kerntime can tell which kernel it was.";
  return finding;
}

}  // namespace

Findings kernel_crashed(const Facts& facts) {
  const Trace& trace = facts.trace;
  const auto report = std::ranges::find_if(trace.calls, is_kernel_fault, &Call::result);
  if (report == trace.calls.end()) return {};
  const CallId id(static_cast<std::size_t>(report - trace.calls.begin()));
  // Where launches block, each reports its own kernel's crash.
  const bool is_own = is_launch(*report) && trace.notice(NoticeKind::launch_blocking) != nullptr;
  return {crash_finding(facts, is_own ? std::vector{id} : suspects_of(facts, id), id)};
}

}  // namespace kerntime::rules
