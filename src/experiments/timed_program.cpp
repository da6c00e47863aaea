#include "experiments/timed_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/words.hpp"
#include "experiments/kernel_profiles.hpp"
#include "experiments/replay_plan.hpp"
#include "experiments/sanitizer_library.hpp"
#include "resolve/python_run.hpp"
#include "runner/record.hpp"
#include "wire/log.hpp"
#include "wire/watch.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;
using wire::TargetState;

// One run shows what it changes and three are timed. Counters and outputs take about a dozen. A search is worth
// starting with room for a few shapes.
double fewest_runs(const ReplaySettings& settings) {
  return settings.tunes ? 40 : (settings.look != wire::Look::none || settings.captures ? 12 : 4);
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
  for (Trace& trace : run.recording.processes)
    sources_.processes.emplace_back().quoted_files = std::move(trace.quoted_files);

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
                       .look = settings.look,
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
  if (settings.look == wire::Look::accesses) options.variables[wire::kSanitizerVariable] = find_sanitizer_library();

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

// Returns why some case gave nothing, if one did not.
std::string TimedProgram::look_inside(const std::vector<KernelCase*>& cases, const ReplaySettings& settings,
                                      const Take& take) try {
  std::deque<KernelCase> copies;  // the rerun has no timings, and its obstacles are not theirs
  std::vector<KernelCase*> looked_into(cases.size());
  std::ranges::transform(cases, looked_into.begin(),
                         [&](const KernelCase* each) { return &copies.emplace_back(*each); });
  const LogFolder folder;
  replay(looked_into, settings, folder);
  std::string why;
  for (std::size_t i = 0; i < copies.size(); ++i) {
    if (!take(i, copies[i], folder.path() / fmt::format("plan.{}", i)) && why.empty())
      why = copies[i].obstacle.empty() ? "nothing was seen of its code" : copies[i].obstacle;
  }
  return why;
} catch (const Error& error) {
  return error.what();
}

void TimedProgram::explain(std::span<KernelCase* const> cases, const ReplaySettings& settings, const Inquiry& inquiry) {
  std::vector<KernelCase*> replayed;
  std::ranges::copy_if(cases, std::back_inserter(replayed),
                       [](const KernelCase* each) { return each->obstacle.empty(); });
  if (!inquiry.is_made() || replayed.empty()) return;
  std::vector<KernelProfile> profiles;
  for (const KernelCase* each : replayed) {
    const SourceFrame launch = each->place.innermost();
    profiles.push_back({.timing = each->replayed,
                        .shape = each->shape,
                        .facts = each->facts,
                        .launched_at = {launch.file, launch.is_exact() ? launch.line : 0},
                        .warm = settings.warm});
  }
  const auto look_at = [&](wire::Look look, const Take& take) {
    return look_inside(replayed,
                       {.warm = settings.warm, .budget = settings.budget, .progress = settings.progress, .look = look},
                       take);
  };
  std::string why = look_at(wire::Look::accesses, [&](std::size_t i, const KernelCase&, const auto& file) {
    return read_accesses(file, profiles[i]);
  });
  if (!why.empty()) note("accesses", fmt::format("The accesses of some kernels were not seen: {}.", why));

  if (!inquiry.no_counters) {
    const auto take_counters = [&](std::size_t i, const KernelCase& copy, const auto& /*file*/) {
      return (replayed[i]->counters = profiles[i].counters = copy.counters).known;
    };
    why = found_.why_no_gpu_times.empty() ? look_at(wire::Look::counters, take_counters) : "they need CUPTI";
    if (!why.empty()) note("counters", fmt::format("Counters were not read: {}.", why));
  }
  if (std::ranges::any_of(profiles, [](const KernelProfile& each) { return each.counters.known; })) {
    why = look_at(wire::Look::stalls,
                  [&](std::size_t i, const KernelCase&, const auto& file) { return read_stalls(file, profiles[i]); });
    if (!why.empty()) note("stalls", fmt::format("The stalls of some kernels were not sampled: {}.", why));
  }
  for (std::size_t i = 0; i < replayed.size(); ++i) {
    add_source(replayed[i]->why = kerntime::explain(profiles[i]));
    if (!profiles[i].code.empty() && profiles[i].lines.empty() && !replayed[i]->by_library)
      note("no-kernel-lines", "Some kernels have no line table. To get their lines, compile with -lineinfo.");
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
