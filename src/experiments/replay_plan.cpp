#include "experiments/replay_plan.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <memory>

#include "runner/descriptor.hpp"
#include "runner/proc.hpp"

namespace kerntime {
namespace {

using wire::StepOutcome;
using wire::TargetState;

// A number from another PID namespace could be anyone's here.
bool has_mapped(std::int32_t pid, const std::filesystem::path& path) {
  const std::string ending = path.parent_path().filename() / path.filename();
  return std::ranges::any_of(proc::fields_of(pid, "maps", '\n'),
                             [&](const auto& line) { return line.ends_with(ending); });
}

bool settle_step(wire::Tuning& tuning, StepOutcome failure) {
  bool found = false;
  const auto settle = [&](StepOutcome& outcome) {
    if (outcome != StepOutcome::running) return;
    outcome = failure;
    found = true;
  };
  std::ranges::for_each(tuning.poisonings, settle);
  settle(tuning.far_ends);
  for (wire::ShapeStep& step : tuning.steps) settle(step.outcome);
  return found;
}

}  // namespace

ReplayPlanFile::ReplayPlanFile(const std::filesystem::path& path, wire::ReplayPlan settings,
                               std::span<KernelCase* const> cases)
    : path_(path) {
  settings.targets = static_cast<std::uint32_t>(cases.size());
  for (const KernelCase* each : cases) settings.name_bytes += static_cast<std::uint32_t>(each->signature.size());
  bytes_ = settings.bytes();

  const Descriptor file(path, O_RDWR | O_CREAT | O_TRUNC);
  const int error = posix_fallocate(file.number(), 0, static_cast<off_t>(bytes_));  // or a full disk raises SIGBUS
  void* mapped = error == 0 ? mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0) : MAP_FAILED;
  if (mapped == MAP_FAILED) {
    throw Error(fmt::format("cannot write {}: {}", path.string(), std::strerror(error != 0 ? error : errno)));
  }
  plan_ = new (mapped) wire::ReplayPlan(settings);
  std::ranges::uninitialized_value_construct(plan_->tunings());
  std::ranges::uninitialized_value_construct(plan_->outputs());
  std::uint32_t name_start = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    wire::Target& target = *new (&plan_->all_targets()[i]) wire::Target(cases[i]->target);
    target.name_start = name_start;
    target.name_bytes =
        static_cast<std::uint32_t>(cases[i]->signature.copy(plan_->names() + name_start, std::string::npos));
    target.state = cases[i]->obstacle.empty() ? TargetState::pending : TargetState::facts_only;
    name_start += target.name_bytes;
  }
}

ReplayPlanFile::~ReplayPlanFile() { munmap(plan_, bytes_); }

void ReplayPlanFile::enforce_limits() {
  for (wire::Target& target : plan_->all_targets()) {
    const double now = measure::now();
    if (std::atomic_ref(target.state).load() != TargetState::running || now < std::atomic_ref(target.overdue_at).load())
      continue;
    if (has_mapped(target.pid, path_)) ended_one_ |= kill(target.pid, SIGKILL) == 0;
  }
}

bool ReplayPlanFile::settle() {
  const StepOutcome failure = std::exchange(ended_one_, false) ? StepOutcome::timed_out : StepOutcome::faulted;
  bool found = false;
  for (std::size_t i = 0; i < plan_->targets; ++i) {
    wire::Target& target = plan_->all_targets()[i];
    if (target.state != TargetState::running) continue;
    found = true;
    target.state =
        plan_->tunes && settle_step(plan_->tunings()[i], failure) ? TargetState::pending : TargetState::declined;
  }
  return found;
}

bool ReplayPlanFile::has_work() const {
  return std::ranges::count(plan_->all_targets(), TargetState::pending, &wire::Target::state) != 0;
}

double ReplayPlanFile::share_done() const {
  double done = 0;
  for (std::size_t i = 0; i < plan_->targets; ++i) {
    const TargetState state = plan_->all_targets()[i].state;
    if (state != TargetState::pending && state != TargetState::running) {
      ++done;
    } else if (plan_->tunes) {
      const wire::Tuning& tuning = plan_->tunings()[i];
      const auto untried = std::ranges::count(tuning.steps, StepOutcome::untried, &wire::ShapeStep::outcome);
      done += static_cast<double>(std::ssize(tuning.steps) - untried) / (tuning.shapes + 1);
    }
  }
  return done / plan_->targets;
}

}  // namespace kerntime
