#include "replay/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/names.hpp"
#include "replay/output_capture.hpp"
#include "replay/patching/access_counter.hpp"
#include "replay/stall_sampler.hpp"
#include "replay/tuner.hpp"
#include "sampling/counter_reader.hpp"

namespace kerntime::replay {
namespace {

using wire::Look;
using wire::Op;
using wire::TargetState;

constexpr std::size_t kMostKept = 256 << 20;  // for the next replay: not every way of taking memory is seen

// A wait may last until the held launch has run, so it must not keep the gate.
bool passes_gate(Op op) { return !is_explicit_wait(op) && !is_poll(op); }

std::string_view name_of(wire::ReplayPlan& plan, const wire::Target& target) {
  return {plan.names() + target.name_start, target.name_bytes};
}

void decline(wire::Target& target, const Error& error) {
  if (target.state != TargetState::pending) return;
  target.reason.set(error.what());
  target.state = TargetState::declined;
}

void add_variables(const Modules::Kernel& code, const Launch& launch, ProgramMemory::Variables& variables) {
  CUmodule module = launch.module();
  for (const std::string& name : code.variables) variables.emplace(module, name);
}

// Memory can no longer be trusted, so the program must not go on with it.
[[noreturn]] void abandon(wire::Target& target, const std::exception& error) {
  target.reason.set(error.what());
  _exit(1);
}

}  // namespace

Session::Session(wire::ReplayPlan& plan) : plan_(plan) {
  const std::uint32_t process = std::atomic_ref(plan.processes).fetch_add(1);
  for (wire::Target& target : plan.all_targets()) {
    if (target.process != process) continue;
    if (target.graph_launch) {
      in_graphs_.emplace(*target.graph_launch, &target);
    } else {
      watched_[{std::string(name_of(plan, target)), target.shape}].targets.push_back(&target);
    }
  }
  if (watched_.empty() && in_graphs_.empty()) return;
  const auto add_module = [this](std::string_view image) { modules_.add(image, plan_.look == Look::stalls); };
  try {
    if (plan.look == Look::accesses) {
      patcher_.emplace(add_module);
    } else if (plan.may_use_cupti) {
      records_.emplace(add_module);
    }
  } catch (const Error& error) {
    if (plan.look == Look::none) plan.why_no_cupti.set(error.what());
    for (wire::Target& target : plan.all_targets()) {
      if (plan.look != Look::none) decline(target, error);
    }
  }
}

void Session::before(const probe::Call& call, bool alone) {
  if (call.op == Op::launch) before_launch(call, alone);
  if (call.op == Op::launch_graph && (call.flags & wire::flag::kCaptured) == 0) before_graph(call, alone);
  const bool wants_memory =
      call.op == Op::allocate || call.op == Op::load_code || call.op == Op::other || call.op == Op::opaque;
  if (wants_memory && (call.flags & wire::flag::kCaptured) == 0) release_memory();
  if (passes_gate(call.op)) gate_.lock_shared();
}

void Session::after(const probe::Call& call) {
  {
    const std::lock_guard guard(lock_);
    memory_.after(call);
    if (!in_graphs_.empty()) graphs_.after(call);
    if (call.op == Op::unload_code || call.op == Op::end_context) names_.clear();
    open_captures_ += call.captures_opened;
  }
  if (passes_gate(call.op)) gate_.unlock_shared();
}

// Freeing waits for the GPU, which a capture forbids.
void Session::release_memory(std::size_t if_saved_at_least) {
  const std::unique_lock gate(gate_, std::try_to_lock);
  const std::lock_guard guard(lock_);
  if (!gate || benches_.empty() || open_captures_ != 0) return;
  CUcontext current = nullptr;
  unsigned long long context = 0;
  if (!CU_SUCCEEDS(cuCtxGetCurrent, &current) || current == nullptr || !CU_SUCCEEDS(cuCtxGetId, current, &context))
    return;
  const auto bench = benches_.find(context);
  if (bench != benches_.end() && bench->second.buffers.saved.size() >= if_saved_at_least) bench->second.release();
}

void Session::before_launch(const probe::Call& call, bool alone) {
  std::unique_lock guard(lock_);
  if (watched_.empty()) return;
  const auto [entry, added] = names_.try_emplace(call.launch.function);
  std::vector<wire::Target*> met;
  try {
    if (added) {
      entry->second.mangled = mangled_name_of(call.launch.function);
      entry->second.signature = demangle(entry->second.mangled);
      modules_.note_launch(entry->second.mangled);
    }
    const auto found = watched_.find({entry->second.signature, shape_of(call.launch)});
    if (found == watched_.end()) return;
    Watched& watched = found->second;
    const bool runs = (call.flags & wire::flag::kCaptured) == 0;
    std::ranges::copy_if(watched.targets, std::back_inserter(met), [&](const wire::Target* target) {
      if (target->state == TargetState::facts_only) return !target->facts.known;
      return target->state == TargetState::pending && runs && target->occurrence == watched.launches;
    });
    if (runs) ++watched.launches;
    if (met.empty()) return;

    const Name name = entry->second;
    guard.unlock();
    for (wire::Target* target : met) meet(*target, call, name, {alone});
  } catch (const Error& error) {  // the driver could not describe it, and nothing has run
    for (wire::Target& target : plan_.all_targets()) {
      if (met.empty() || std::ranges::count(met, &target) != 0) decline(target, error);
    }
  }
}

void Session::before_graph(const probe::Call& call, bool alone) {
  std::unique_lock guard(lock_);
  const auto [first, end] = in_graphs_.equal_range(graph_launches_++);
  guard.unlock();
  for (auto entry = first; entry != end; ++entry) {
    wire::Target& target = *entry->second;
    if (target.state != TargetState::pending && target.state != TargetState::facts_only) continue;
    try {
      const std::shared_ptr graph = [&] {
        const std::lock_guard locked(lock_);
        return graphs_.steps_of(call.operands.handle);
      }();
      Moment moment{alone, &call};
      std::uint64_t alike = 0;
      for (const GraphSteps::Step& step : graph->steps()) {
        if (shape_of(step.launch) == target.shape && demangle(step.kernel) == name_of(plan_, target) &&
            alike++ == target.occurrence) {
          meet(target, GraphSteps::call_for(step, call), {step.kernel, demangle(step.kernel)}, moment);
          break;
        }
        moment.earlier_steps.push_back(&step);
      }
    } catch (const Error& error) {
      decline(target, error);
    }
  }
}

void Session::meet(wire::Target& target, const probe::Call& call, const Name& name, const Moment& moment) {
  const Launch launch(call, name.signature);
  target.facts = launch.facts();  // this loads the kernel, if the program had not yet
  const Modules::Kernel code = modules_.find(name.mangled);
  target.facts.code = code.digest;
  target.facts.uses_host_memory = uses_mapped_memory(launch);
  target.facts.launches_work = code.launches_work;
  if (target.state == TargetState::pending) serve(target, launch, code, moment);
}

void Session::serve(wire::Target& target, const Launch& launch, const Modules::Kernel& code, const Moment& moment) {
  const double start = measure::now();
  const auto waiting = std::ranges::count(plan_.all_targets(), TargetState::pending, &wire::Target::state);
  target.pid = getpid();
  target.reason.set("earlier GPU work did not finish while the program was held, so it waits for this or for the host");
  allow(target, 2 * target.ahead + measure::kSecond);
  std::atomic_ref(target.state).store(TargetState::running);

  TargetState state = TargetState::declined;
  try {
    if (!code.obstacle.empty()) throw Declined(std::string(code.obstacle));
    const bool resumes = target.timing.samples != 0;  // a search that a shape cut short still needs its winner
    if (plan_.budget_left < 2 * target.longest && !resumes)
      throw Declined("the budget was spent. Give a larger --budget");
    hold(target, launch, code, moment,
         start + std::max(plan_.budget_left / static_cast<double>(waiting),
                          std::min(plan_.budget_left, 5 * target.longest)));
    state = TargetState::done;
  } catch (const Declined& declined) {
    target.reason.set(declined.what());
  } catch (const std::exception& error) {
    abandon(target, error);
  }
  release_memory(waiting > 1 ? kMostKept : 0);
  plan_.budget_left -= measure::now() - start;
  std::atomic_ref(target.state).store(state);
}

// Throws Declined if an earlier kernel of the graph could not be undone.
ProgramMemory::Variables Session::variables_before(const Moment& moment) const {
  ProgramMemory::Variables variables;
  std::set<std::string_view> seen;
  for (const GraphSteps::Step* step : moment.earlier_steps) {
    if (step->type != CU_GRAPH_NODE_TYPE_KERNEL) continue;
    const probe::Call call = GraphSteps::call_for(*step, *moment.graph_launch);
    const Launch launch(call, "");
    if (!moment.alone && uses_mapped_memory(launch))
      throw Declined("an earlier kernel of its graph is given memory that another thread may be using");
    if (!seen.insert(step->kernel).second) continue;
    const Modules::Kernel code = modules_.find(step->kernel);
    if (!code.obstacle.empty()) throw Declined("an earlier kernel of its graph cannot be repeated");
    add_variables(code, launch, variables);
  }
  return variables;
}

void Session::hold(wire::Target& target, const Launch& launch, const Modules::Kernel& code, const Moment& moment,
                   double deadline) {
  const std::unique_lock gate(gate_);
  std::unique_lock guard(lock_);
  if (open_captures_ != 0) throw Declined("a stream capture was open, and waiting for the GPU would have broken it");
  guard.unlock();
  CU(cuCtxSynchronize);
  allow(target, kAmple);
  target.reason.set("saving the program's memory ended it");

  const double start = measure::now();
  ProgramMemory::Reach reach{variables_before(moment), moment.alone, plan_.tunes};
  add_variables(code, launch, reach.variables);
  SnapshotBuffers buffers;
  std::optional<Snapshot> before_graph;  // the program's own launch of the graph is still to come
  const auto undo_earlier_steps = [&] {
    if (!before_graph) return;
    if (before_graph->foreign_memory_changed()) throw Error("memory that another thread may be using changed");
    before_graph->restore();
  };
  try {
    std::optional<Replay> replay;
    try {
      std::vector<Region> regions = [&] {
        const std::lock_guard locked(lock_);
        return memory_.regions_for(launch, reach);
      }();
      Bench& bench = benches_.try_emplace(sampling::current_context_id()).first->second;
      bench.stopwatch.rig().prepare(plan_.warm);
      if (!moment.earlier_steps.empty()) {
        before_graph.emplace(bench.stopwatch.rig().gpu(), buffers, regions, launch.stream());
        target.reason.set("the earlier nodes of its graph did not finish when run one by one");
        allow(target, 4 * target.ahead + 2 * measure::kSecond);
        for (const GraphSteps::Step* step : moment.earlier_steps) GraphSteps::run(*step, *moment.graph_launch);
        CU(cuCtxSynchronize);
        allow(target, kAmple);
      }
      replay.emplace(plan_, target, launch, std::move(regions), bench, records_ ? &*records_ : nullptr);
    } catch (const sampling::OutOfMemory& error) {
      target.out_of_memory = true;
      throw Declined(error.what());
    }
    measure(target, *replay, start, deadline);
  } catch (const Declined&) {
    undo_earlier_steps();
    throw;
  }
  undo_earlier_steps();
}

void Session::measure(wire::Target& target, Replay& replay, double start, double deadline) {
  const auto index = static_cast<std::size_t>(&target - plan_.all_targets().data());
  if (plan_.captures) {
    plan_.outputs()[index] = capture_outputs(replay, plan_, target);
    return;
  }
  if (plan_.look != Look::none) {
    return replay.inspect([&](const Replay::Run& run) {
      if (patcher_) return count_accesses(*patcher_, replay.launch(), target.longest).write(index);
      if (plan_.look == Look::counters) return void(target.counters = sampling::read_counters(run.prepare, run.launch));
      run.prepare();
      sample_stalls(replay.launch(), target.longest, modules_).write(index);
    });
  }
  measure::Goal goal = plan_.goal;
  goal.deadline = plan_.tunes ? start + (deadline - start) / 8 : deadline;
  target.timing = replay.time_original(goal);
  target.timing.sampling = measure::now() - start;
  if (!plan_.tunes) return;
  tune(replay, plan_.tunings()[index], target, plan_.tolerance, deadline);
}

}  // namespace kerntime::replay
