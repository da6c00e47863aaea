#include "experiments/timed_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/words.hpp"
#include "experiments/replay_plan.hpp"
#include "resolve/python_run.hpp"
#include "runner/record.hpp"
#include "wire/log.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;
using wire::TargetState;

// One run shows what it changes and three are timed. Counters and outputs take about a dozen. A search is worth
// starting with room for a few shapes.
double fewest_runs(const ReplaySettings& settings) {
  return settings.tunes ? 40 : (settings.counts || settings.captures ? 12 : 4);
}

void take_result(KernelCase& each, const wire::Target& target, const Rerunner& runner) {
  if (target.facts.known) each.facts = target.facts;
  if (target.state == TargetState::facts_only) return;
  each.counters = target.counters;
  each.replayed = target.timing;
  each.spilled_bytes = target.spilled_bytes;
  each.out_of_memory = target.out_of_memory;
  if (target.state == TargetState::declined) each.obstacle = target.reason.view();
  if (target.state == TargetState::pending)
    each.obstacle = "the rerun did not make this launch. The program may skip its work when its output exists";
  if (target.state != TargetState::done && !runner.may_rerun()) each.obstacle = runner.why_not_rerun();

  // A cold cache explains a few times the time in place. A kernel that spins until it gives up explains more.
  if (each.in_place.samples != 0 && !each.facts.launches_work && each.replayed.median > 20 * target.longest + 100'000) {
    each.obstacle = fmt::format("it took {} by itself, so it waits for the host or for other work",
                                in_words(Time(std::llround(each.replayed.median))));
    each.replayed = {};
  }
}

}  // namespace

std::string budget_advice(double needed) {
  return fmt::format("rerunning the program would exceed the budget. Give --budget {:.0f}",
                     std::ceil(needed * 1.1 / measure::kSecond));
}

TimedProgram::TimedProgram(std::vector<std::string> command, InputReplay& input, Rerunner::Announce announce,
                           std::function<void()> on_program_ended)
    : runner_(std::move(command), input, std::move(announce)) {
  RecordedRun run = runner_.first_run({.on_program_ended = std::move(on_program_ended)});
  quoted_ = run.recording.command;
  status_ = run.started ? run.recording.exit_status : 0;
  wall_time_ = run.wall_time;
  no_gpu_ = run.no_gpu;
  prepare_python_runs(run.recording);
  found_ = survey(run.recording);

  if (!run.recording.stopped.empty()) note("stopped", "Recording stopped early: " + run.recording.stopped + ".");
  if (!run.recording.observed) {
    note("not-observed", "kerntime could not enter the program. It may be statically linked, or setuid.");
  } else if (found_.kernels.empty()) {
    note("no-kernels",
         run.recording.processes.empty() ? "The program made no CUDA call." : "The program ran no kernel.");
  }
}

Time TimedProgram::time_limit() const { return 30s + 3 * wall_time_; }

void TimedProgram::note(std::string kind, std::string message) {
  if (std::ranges::count(notes_, kind, &Note::kind) == 0) notes_.push_back({std::move(kind), std::move(message)});
}

void TimedProgram::rule_out(KernelCase& each, const ReplaySettings& settings) const {
  if (!each.obstacle.empty()) return;
  if (!runner_.may_rerun()) each.obstacle = runner_.why_not_rerun();
  const double needed = found_.gpu_time + fewest_runs(settings) * each.target.longest;
  if (each.obstacle.empty() && needed > settings.budget) each.obstacle = budget_advice(needed);
}

Replayed TimedProgram::replay(std::span<KernelCase* const> cases, const ReplaySettings& settings,
                              const LogFolder& folder) {
  for (KernelCase* each : cases) rule_out(*each, settings);
  const std::filesystem::path path = folder.path() / "plan";
  const std::filesystem::path values = path.string() + wire::kValuesSuffix;
  if (settings.captures) const Descriptor made(values, O_WRONLY | O_CREAT);
  ReplayPlanFile plan(path,
                      {.tunes = settings.tunes,
                       .warm = settings.warm,
                       .may_use_cupti = found_.why_no_gpu_times.empty(),
                       .counts = settings.counts,
                       .captures = settings.captures,
                       .tolerance = settings.tolerance,
                       .goal = settings.goal,
                       .budget_left = settings.budget - found_.gpu_time},
                      cases);
  ChildOptions options{.variables = folder.replay_variables(),
                       .time_limit = time_limit() + Time(std::llround(2 * settings.budget)),
                       .while_running = [&] {
                         plan.enforce_limits();
                         if (settings.progress) settings.progress(plan.share_done());
                       }};
  options.variables[wire::kReplayPlanVariable] = path;

  for (bool again = plan.has_work() || (settings.always_describe && !cases.empty()); again && runner_.may_rerun();) {
    const double budget = plan->budget_left;
    const double start = measure::now();
    plan->processes = 0;
    const std::optional<Ending> ending = runner_.rerun(options);
    const bool abandoned = plan.settle();
    if (abandoned) plan->budget_left = budget - (measure::now() - start);
    if (!abandoned && ending && ending->status != status_) {
      note("rerun-differs", fmt::format("A rerun ended with status {}, and the first run with {}. The program may "
                                        "depend on timing, or on something that its first run changed.",
                                        ending->status, status_));
    }
    again = abandoned && plan.has_work();
  }

  for (std::size_t i = 0; i < cases.size(); ++i) take_result(*cases[i], plan->all_targets()[i], runner_);
  const std::string why = plan->may_use_cupti ? std::string(plan->why_no_cupti.view()) : found_.why_no_gpu_times;
  if (!why.empty()) {
    note("events", fmt::format("These times are from events, which are less exact, and __device__ variables were not "
                               "restored between samples: {}.",
                               why));
  }
  return {{plan->tunings().begin(), plan->tunings().end()}, {plan->outputs().begin(), plan->outputs().end()}, values};
}

void TimedProgram::read_counters(std::span<KernelCase* const> cases, ReplaySettings settings) {
  if (!found_.why_no_gpu_times.empty()) return note("counters", "Counters were not read, since they need CUPTI.");
  std::deque<KernelCase> copies;  // the rerun has no timings, and its obstacles are not theirs
  std::vector<KernelCase*> counted;
  std::vector<KernelCase*> originals;
  for (KernelCase* each : cases) {
    if (!each->obstacle.empty()) continue;
    originals.push_back(each);
    counted.push_back(&copies.emplace_back(*each));
  }
  settings.counts = true;
  settings.always_describe = false;
  replay(counted, settings);
  for (std::size_t i = 0; i < counted.size(); ++i) {
    originals[i]->counters = counted[i]->counters;
    if (!counted[i]->counters.known) note("counters", fmt::format("Counters were not read: {}.", counted[i]->obstacle));
  }
}

std::optional<Survey> TimedProgram::survey_again() {
  std::optional<RecordedRun> run = runner_.record_again(time_limit());
  if (!run) return std::nullopt;
  prepare_python_runs(run->recording);
  Survey again = survey(run->recording);
  if (run->recording.exit_status != status_)
    runner_.give_up(ended_otherwise({.status = run->recording.exit_status}, status_));
  if (again.gpu_time == 0 && found_.gpu_time != 0) runner_.give_up(std::string(kSkippedItsWork));
  return runner_.may_rerun() ? std::optional(std::move(again)) : std::nullopt;
}

}  // namespace kerntime
