#include "experiments/plan_file.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "resolve/semantics.hpp"
#include "runner/logs/call_decoder.hpp"
#include "wire/binary_file.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

Table<Stack, std::uint32_t> fingerprints(const Trace& trace) {
  Table<Stack, std::uint32_t> prints;
  for (const StackId id : ids(trace.stacks)) {
    wire::Fingerprint print;
    for (StackId at = id; at; at = trace.stacks[at].caller) {
      const Frame& frame = trace.frames[trace.stacks[at].frame];
      if (!frame.inlined) print.add(frame.offset);
    }
    prints.add(print.value());
  }
  return prints;
}

bool shapes_situation(CallKind kind) {
  static const auto kinds = [] {
    std::set<CallKind> found;
    for (auto op = wire::Op{}; op <= wire::Op::host_access; op = static_cast<wire::Op>(static_cast<int>(op) + 1)) {
      if (wire::shapes_situation(op)) found.insert(kind_of(op));
    }
    return found;
  }();
  return kinds.contains(kind);
}

wire::Action action_for(Remedy::Kind kind) {
  switch (kind) {
    case Remedy::Kind::graph: return wire::Action::launch_as_graph;
    case Remedy::Kind::pin: return wire::Action::pin;
    case Remedy::Kind::keep_memory: return wire::Action::keep_freed;
    case Remedy::Kind::prefetch: return wire::Action::prefetch;
    default: return wire::Action::own_stream;
  }
}

}  // namespace

PlanFile::PlanFile(const Trace& trace, std::span<const Edit* const> edits) {
  const Table<Stack, std::uint32_t> prints = fingerprints(trace);
  struct Building {
    Site site;
    std::vector<wire::Step> steps;
  };
  std::map<std::uint32_t, Building> by_stack;
  std::vector<bool> planned(trace.calls.size());
  std::set<CallId> ends_row;
  for (std::size_t edit = 0; edit < edits.size(); ++edit) {
    const auto add = [&](CallId call, wire::Action action) {
      if (!trace.calls[call].stack) return;
      const std::uint32_t stack = prints[trace.calls[call].stack];
      const Site& site =
          by_stack.try_emplace(stack, Building{{{.stack = stack, .action = action}, edit}}).first->second.site;
      if (site.wire.action == action) planned[call.index()] = true;
    };
    for (const CallId read : edits[edit]->waited_reads) add(read, wire::Action::wait_before_read);
    for (const CallId wait : edits[edit]->skipped_waits) add(wait, wire::Action::skip_wait);
    for (const CallId call : edits[edit]->remedy.calls) add(call, action_for(edits[edit]->remedy.kind));
    for (const auto& [first, last] : edits[edit]->graphed) ends_row.insert(last);
  }

  Table<Thread, wire::Fingerprint> situations(trace.threads.size());
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (!call.stack || call.has(CallFlag::in_graph) || trace.is_attributed(id) || !call.is_from_cuda()) continue;
    if (shapes_situation(call.kind)) situations[call.thread].add(prints[call.stack]);
    const std::uint32_t situation = is_explicit_wait(call) ? std::exchange(situations[call.thread], {}).value() : 0;
    const auto found = by_stack.find(prints[call.stack]);
    if (found == by_stack.end()) continue;
    const std::uint64_t run = found->second.site.wire.runs++;
    std::vector<wire::Step>& steps = found->second.steps;
    if (!planned[id.index()]) continue;
    if (steps.empty() || steps.back().last + 1 != run || steps.back().situation != situation)
      steps.push_back({run, run, situation});
    steps.back().last = run;
    if (ends_row.contains(id)) steps.back().situation = wire::kEndsRow;
  }

  for (auto& [stack, building] : by_stack) {
    wire::Site& site = building.site.wire;
    site.runs = 0;
    site.first_step = static_cast<std::uint32_t>(steps_.size());
    site.steps = static_cast<std::uint32_t>(building.steps.size());
    steps_.insert(steps_.end(), building.steps.begin(), building.steps.end());
    sites_.push_back(building.site);
  }
}

void PlanFile::write(const fs::path& path, const std::set<std::size_t>& enabled) const {
  std::ofstream file(path, std::ios::binary | std::ios::trunc);
  const auto plan = std::make_unique<wire::Plan>();
  plan->sites = static_cast<std::uint32_t>(sites_.size());
  plan->steps = static_cast<std::uint32_t>(steps_.size());
  put(file, *plan);
  for (Site site : sites_) {
    site.wire.enabled = enabled.contains(site.edit);
    put(file, site.wire);
  }
  put(file, steps_);
  if (!file.flush()) throw Error(fmt::format("cannot write {}", path.string()));
}

bool PlanFile::has_submitted(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  const auto plan = std::make_unique<wire::Plan>();
  return get(file, *plan) && plan->first_submission != 0;
}

void PlanFile::read(const fs::path& path, Outcome& outcome) const {
  std::ifstream file(path, std::ios::binary);
  const auto plan = std::make_unique<wire::Plan>();
  if (!get(file, *plan)) return;
  wire::Site site{};
  for (std::size_t at = 0; at < sites_.size() && get(file, site); ++at) {
    std::uint64_t& of_waits = site.action == wire::Action::skip_wait ? outcome.skipped : outcome.inserted;
    (is_remedy(site.action) ? outcome.remedied[sites_[at].edit] : of_waits) += site.applied;
    if (site.action == wire::Action::skip_wait && site.applied != 0) outcome.skipping.insert(sites_[at].edit);
  }
  if (plan->first_submission != 0 && plan->last_wait > plan->first_submission) {
    outcome.length = Time(plan->last_wait - plan->first_submission - plan->digesting);
  }
  for (const wire::Download& download : plan->downloads) {
    if (download.stack == 0) continue;
    const std::string name = fmt::format("the data that a copy (site {:08x}) brought back", download.stack);
    outcome.digests[name] = download.digest;
    outcome.samples[name].assign(download.sample.begin(), download.sample.end());
  }
}

}  // namespace kerntime
