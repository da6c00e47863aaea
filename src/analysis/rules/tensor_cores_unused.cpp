#include <map>

#include "analysis/rules/cost_shared.hpp"

namespace kerntime::rules {
namespace {

using namespace std::chrono_literals;

// A shorter product is not bound by arithmetic, and less in all is not worth a change of precision.
constexpr Time kShortestProduct = 50us, kLeastInProducts = 50ms;
constexpr int kFirstWithTf32 = 8;

Findings tensor_cores_unused(const Facts& facts) {
  const Trace& trace = facts.trace;
  std::map<SiteId, std::pair<Time, CallId>> lines;
  Time all{};
  std::size_t count = 0;
  for (const Activity& work : trace.activities) {
    if (work.kind != ActivityKind::kernel || work.end - work.start < kShortestProduct || !work.call || !work.device)
      continue;
    if (!facts.sites.packages().is_plain_product(work.shape) || trace.devices[work.device].major < kFirstWithTf32)
      continue;
    if (!facts.sites.is_placed(work.call) || facts.sites.origin(work.call).direct) continue;
    lines.try_emplace(facts.sites.site(work.call), Time(0), work.call).first->second.first += work.end - work.start;
    all += work.end - work.start;
    ++count;
  }
  const Time busy = facts.timeline.gpu_busy().total();
  if (all < kLeastInProducts || all * 5 < busy) return {};
  const CallId call =
      std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.first; })->second.second;
  return {{.evidence = evidence_of(TensorCoresUnused{std::min(all, busy), busy, facts.sites.framework(call, call)}),
           .place = facts.sites.place(call),
           .count = count,
           .edit = {.remedy = {Remedy::Kind::tf32}}}};
}

}  // namespace

const Rule TensorCoresUnused::kRule{
    .name = "tensor-cores-unused",
    .severity = Severity::note,
    .title = "Matrix products do without tensor cores",
    .meaning =
        "A library's FP32 products without tensor cores take 50 ms, and a fifth of the time in which the GPU works.",
    .help = "Allow TF32, or use a 16-bit type, if the precision will do.",
    .line = "the costliest line",
    .needs = {Sight::gpu_times},
    .find = tensor_cores_unused,
};

}  // namespace kerntime::rules
