#include "experiments/try_fixes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "analysis/analyse.hpp"
#include "analysis/fixes/stakes.hpp"
#include "analysis/notes.hpp"
#include "analysis/rules/rule.hpp"
#include "base/command_line.hpp"
#include "experiments/gains.hpp"
#include "experiments/plan_file.hpp"
#include "experiments/stop_requests.hpp"
#include "runner/child.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostMeasuredAlone = 6;

// cuBLAS, PyTorch and CuPy each read one of these.
constexpr std::array kTf32Variables = {"NVIDIA_TF32_OVERRIDE", "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "CUPY_TF32"};

// The program may not be rerun, or no longer. Its Rerunner knows why.
struct NoMoreReruns : std::exception {};

std::uint64_t digest_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string block(1 << 20, '\0');
  std::uint64_t digest = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    digest = digest * 31 + std::hash<std::string_view>{}({block.data(), static_cast<std::size_t>(file.gcount())});
  }
  return digest;
}

class Trials {
 public:
  Trials(Rerunner& program, const RecordedRun& run, std::span<const Edit* const> edits)
      : program_(program),
        status_(run.recording.exit_status),
        plan_(run.recording.processes.front(), edits),
        time_limit_(10s + 3 * run.wall_time),
        rounds_(run.wall_time < 2s ? 7 : (run.wall_time < 20s ? 5 : 3)) {
    for (std::size_t index = 0; index < edits.size(); ++index) {
      if (edits[index]->remedy.kind == Remedy::Kind::tf32) tf32_ = {index};
      if (!edits[index]->remedy.calls.empty())
        variables_[wire::kRemediesVariable] = find_installed("libkerntime_replay.so");
    }
  }

  // The choice that allows TF32 and does nothing else, or the empty one.
  [[nodiscard]] const Choice& tf32() const { return tf32_; }

  Outcomes alternate(std::vector<Choice> choices, const std::function<bool(const Outcomes&)>& is_enough) {
    return take_turns(
        std::move(choices), rounds_, [this](const Choice& choice) { return run(choice); }, is_enough);
  }

 private:
  Outcome run(const Choice& choice) {
    const std::filesystem::path plan = folder_.path() / "plan";
    const std::filesystem::path printed = folder_.path() / "output";
    plan_.write(plan, choice);
    const Descriptor output(printed, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    ChildOptions options{.variables = variables_, .output = output.number(), .time_limit = time_limit_};
    options.variables[wire::kPlanVariable] = plan;
    for (const char* name : kTf32Variables) {
      if (!choice.empty() && choice == tf32_) options.variables[name] = "1";
    }
    Outcome outcome;
    const std::optional<Ending> ending = program_.rerun(options, [&](const Journal& journal) {
      for (const auto& [name, contents] : journal.written_files())
        outcome.digests["the file " + name] = digest_of(contents);
    });
    if (!ending) throw NoMoreReruns();
    if (!ending->timed_out) outcome.status = ending->status;
    plan_.read(plan, outcome);
    outcome.output = keep(printed);

    // Fixes tried on a run that goes another way would say nothing of the run that was recorded.
    if (choice.empty() && outcome.status != status_) program_.give_up(ended_otherwise(*ending, status_));
    if (choice.empty() && !PlanFile::has_submitted(plan)) program_.give_up(std::string(kSkippedItsWork));
    if (!program_.may_rerun()) throw NoMoreReruns();
    return outcome;
  }

  // Outputs stay on the disk, where equal ones share a file.
  std::shared_ptr<const Printed> keep(const std::filesystem::path& printed) {
    const std::uintmax_t bytes = file_size(printed);
    constexpr std::uintmax_t kLeftFree = 1 << 20;
    if (space(printed).available < 2 * bytes + kLeftFree) program_.give_up("TMPDIR is too small for what reruns print");
    std::shared_ptr<const Printed>& kept = outputs_[{bytes, digest_of(printed)}];
    if (kept) return kept;
    const std::filesystem::path path = fmt::format("{}.{}", printed.string(), outputs_.size());
    rename(printed, path);
    return kept = std::make_shared<Printed>([path] { return std::make_unique<std::ifstream>(path, std::ios::binary); });
  }

  Rerunner& program_;
  int status_;
  PlanFile plan_;
  Time time_limit_;
  std::size_t rounds_;
  Choice tf32_;
  LogFolder folder_;
  Variables variables_ = folder_.probe_variables(true);
  std::map<std::pair<std::uintmax_t, std::uint64_t>, std::shared_ptr<const Printed>> outputs_;  // by size and digest
};

bool has_remedy(const Finding& finding) { return finding.edit.remedy.kind != Remedy::Kind::none; }

class Experiment {
 public:
  Experiment(Trials& trials, std::vector<Finding*> findings) : trials_(trials), findings_(std::move(findings)) {
    for (std::size_t index = 0; index < findings_.size(); ++index) {
      if (!trials.tf32().contains(index)) kept_.insert(index);
    }
  }

  // Marks the findings that are to be withdrawn.
  Trial run() {
    Trial trial;
    for (bool is_first = true; is_first || !kept_.empty(); is_first = false) {
      if (!outcomes_.contains(kept_) || is_first) run_rounds(is_first);
      const Comparison all = compare(kept_);
      describe(all, trial);
      const std::size_t before = kept_.size();
      if (all.same == false && !removals().empty()) {
        for (const auto& [index, difference] : culprits(*all.difference)) withdraw(index, difference);
      }
      judge_gains();
      if (kept_.size() == before) break;
    }
    return std::ranges::all_of(findings_, &Finding::is_untried) ? Trial() : trial;
  }

 private:
  void run_rounds(bool is_first) {
    std::vector<Choice> choices = {{}};
    if (!kept_.empty()) choices.push_back(kept_);
    if (is_first && !trials_.tf32().empty()) choices.push_back(trials_.tf32());
    for (const std::size_t index : removals()) {
      const bool wants_own = !is_minor(*findings_[index]) && !findings_[index]->measured_gain;
      if (!is_whole_gain(index) && choices.size() < 2 + kMostMeasuredAlone && wants_own) choices.push_back({index});
    }
    outcomes_ = trials_.alternate(choices, [this](const Outcomes& so_far) { return is_enough(so_far); });
    if (!is_first || trials_.tf32().empty()) return;
    Finding& finding = *findings_[*trials_.tf32().begin()];
    const Comparison comparison = compare(trials_.tf32());
    const std::optional<Estimate> gain = measure_gain(outcomes_[{}], outcomes_[trials_.tf32()], kRiskOfTrials);
    finding.is_untried = comparison.same != false && (!gain || gain->low <= Time(0));  // the library may not obey
    if (!finding.is_untried) finding.measured_gain = gain, finding.largest_change = comparison.largest_change;
  }

  void withdraw(std::size_t index, const Difference& because) {
    findings_[index]->withdrawn_because = because;
    kept_.erase(index);
  }

  // The fixes that take something away, and so may gain time or change the output.
  [[nodiscard]] std::vector<std::size_t> removals() const {
    std::vector<std::size_t> found;
    std::ranges::copy_if(kept_, std::back_inserter(found), [&](std::size_t index) {
      return !findings_[index]->edit.skipped_waits.empty() || has_remedy(*findings_[index]);
    });
    return found;
  }

  // Whether the runs with all the fixes also measure this one.
  [[nodiscard]] bool is_whole_gain(std::size_t index) const {
    std::vector<const Finding*> others;
    for (const std::size_t other : kept_) {
      if (other != index) others.push_back(findings_[other]);
    }
    return has_whole_gain(*findings_[index], others);
  }

  // A remedy that reached less than half of its calls has not been tested.
  [[nodiscard]] bool was_made(std::size_t index, const Outcome& run) const {
    if (!has_remedy(*findings_[index])) return run.skipping.contains(index);
    return run.remedied.contains(index) && 2 * run.remedied.at(index) >= findings_[index]->edit.remedy.calls.size();
  }

  void judge_gains() {
    for (const std::size_t index : removals()) {
      Finding& finding = *findings_[index];
      auto alone = outcomes_.find({index});
      if (alone == outcomes_.end() && is_whole_gain(index)) alone = outcomes_.find(kept_);
      if (alone == outcomes_.end()) continue;
      if (!was_made(index, alone->second.front())) {
        finding.is_untried = has_remedy(finding);
        if (finding.is_untried) kept_.erase(index);
        continue;
      }
      const std::optional<Estimate> gain = finding.measured_gain =
          measure_gain(outcomes_[{}], alone->second, kRiskOfTrials);
      if (!gain || !has_remedy(finding) || !finding.stake || finding.stake->with_others) continue;
      if (gain->value <= Time(0) || !matters(gain->high, finding.stake->whole))
        withdraw(index, {Difference::Kind::no_gain});
    }
  }

  // An output that seems to have changed gets every round, since few plain runs may agree by chance.
  [[nodiscard]] bool is_enough(const Outcomes& so_far) const {
    const std::vector<Outcome>& plain = so_far.at({});
    return std::ranges::all_of(
               so_far,
               [&](const auto& each) {
                 const auto has_gain_to_measure = [&](std::size_t index) {
                   return trials_.tf32().contains(index) ||
                          (!is_minor(*findings_[index]) && findings_[index]->edit.waited_reads.empty() &&
                           was_made(index, each.second.front()));
                 };
                 return std::ranges::none_of(each.first, has_gain_to_measure) || is_clear(plain, each.second);
               }) &&
           compare_outcomes(plain, so_far.at(kept_)).same != false;
  }

  Comparison compare(const Choice& choice) { return compare_outcomes(outcomes_[{}], outcomes_[choice]); }

  void describe(const Comparison& comparison, Trial& trial) {
    if (kept_.empty()) return;
    const std::vector<Outcome>& plain = outcomes_[{}];
    const std::vector<Outcome>& fixed = outcomes_[kept_];
    const auto is_remedied = [&](std::size_t index) {
      return has_remedy(*findings_[index]) && was_made(index, fixed.front());
    };
    trial = {comparison.same,
             comparison.difference,
             mean_length(plain),
             mean_length(fixed),
             measure_gain(plain, fixed, kRiskOfTrials),
             fixed.size(),
             fixed.front().skipped,
             fixed.front().inserted,
             comparison.timing_lines,
             static_cast<std::size_t>(std::ranges::count_if(kept_, is_remedied)),
             plain.size()};
    if (trial.skipped + trial.inserted + trial.remedies == 0 && trial.same_output == true)
      trial.same_output.reset();  // nothing was tested
  }

  // The removals that change the output by themselves; or all of them, if only their sum does.
  std::map<std::size_t, Difference> culprits(const Difference& difference_of_all) {
    std::vector<Choice> untried;
    for (const std::size_t index : removals()) {
      if (!outcomes_.contains({index})) untried.push_back({index});
    }
    outcomes_.merge(trials_.alternate(untried, [](const Outcomes&) { return false; }));
    std::map<std::size_t, Difference> found;
    for (const std::size_t index : removals()) {
      if (const Comparison alone = compare({index}); alone.same == false) found[index] = *alone.difference;
    }
    if (!found.empty()) return found;
    for (const std::size_t index : removals()) found[index] = difference_of_all;
    return found;
  }

  Trials& trials_;
  std::vector<Finding*> findings_;
  Choice kept_;
  Outcomes outcomes_;
};

// A program may print its arguments, and a trial quotes what it prints.
void leave_secrets_out(const std::vector<std::string>& command, Trial& trial, std::vector<Finding>& findings) {
  const auto clean = [&](std::string& text) { text = without_secrets_of(command, std::move(text)); };
  const auto clean_both = [&](std::optional<Difference>& difference) {
    if (difference) clean(difference->now), clean(difference->before);
  };
  clean_both(trial.difference);
  for (TimingLine& line : trial.lines) clean(line.before), clean(line.after);
  for (Finding& finding : findings) clean_both(finding.withdrawn_because);
}

}  // namespace

void try_fixes(Rerunner& program, const RecordedRun& run, Results& results) {
  std::vector<Finding*> findings;
  std::vector<const Edit*> edits;
  for (Finding& finding : results.findings) {
    if (is_minor(finding)) finding.edit.remedy = {};
    const bool has_fix =
        !finding.edit.skipped_waits.empty() || !finding.edit.waited_reads.empty() || has_remedy(finding);
    finding.is_untried = !has_fix && finding.rule->on_lost_time && !is_minor(finding);
    if (!has_fix) continue;
    findings.push_back(&finding);
    edits.push_back(&finding.edit);
  }
  results.trial.emplace();
  if (run.recording.processes.size() > 1) return add_note(results, {NoteKind::no_trial_of_several});
  if (run.recording.signal != 0 || !run.recording.stopped.empty())
    return add_note(results, {NoteKind::no_trial_of_part});
  if (findings.empty()) return add_note(results, {NoteKind::no_fix_to_try});

  try {
    const StopRequests noted;
    Trials trials(program, run, edits);
    results.trial = Experiment(trials, findings).run();
    if (std::ranges::all_of(findings, &Finding::is_untried)) add_note(results, {NoteKind::no_fix_to_try});
  } catch (const NoMoreReruns&) {
    add_note(results, {NoteKind::no_rerun, {program.why_not_rerun()}});
  } catch (const Error& error) {
    add_note(results, {NoteKind::no_rerun, {error.what()}});
  }
  leave_secrets_out(program.command(), *results.trial, results.findings);
  heed_trial(results);
}

}  // namespace kerntime
