#include "analysis/analyse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/account/breakdown.hpp"
#include "analysis/endings.hpp"
#include "analysis/fixes/stakes.hpp"
#include "analysis/jobs/last_arrival.hpp"
#include "analysis/jobs/merging.hpp"
#include "analysis/notes.hpp"
#include "analysis/rules/rule.hpp"
#include "analysis/summaries/summaries.hpp"
#include "analysis/summaries/wait_reason.hpp"

namespace kerntime {
namespace {

template <class Row>
void append(std::vector<Row>& all, std::vector<Row> more, std::size_t process) {
  for (Row& row : more) row.process = process;
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

std::vector<Finding> apply_rules(const Recording& recording, const Facts& facts, std::size_t process) {
  std::vector<Finding> findings;
  for (const Rule* rule : all_rules()) {
    if (!rule->needs.are_in(facts.visibility)) continue;
    std::vector<Finding> found = rule->find(facts);
    for (Finding& finding : found) finding.rule = rule, finding.severity = rule->severity;
    append(findings, std::move(found), process);
  }
  const bool communicates = facts.sites.packages().may_communicate(recording.processes.size() > 1);
  for (Finding& finding : findings) {
    finding.among_processes = communicates && finding.rule->assumes_no_messages;
    finding.certain &= facts.sees(Sight::whole_order) && !finding.among_processes;
  }
  return findings;
}

// Returns the gain of all its fixes together.
std::optional<Time> judge_process(const Recording& recording, const Facts& facts,
                                  std::span<const Suppression> suppressions, Results& results) {
  const std::size_t process = results.summary.processes;
  std::vector<Finding> findings = apply_rules(recording, facts, process);
  std::vector<Finding> suppressed;
  move_if(findings, suppressed, [&](const Finding& finding) {
    return is_suppressed_in_source(finding) ||
           std::ranges::any_of(suppressions, [&](const Suppression& each) { return suppresses(each, finding); });
  });
  const Prediction prediction = weigh_fixes(facts, findings, suppressed);
  append(results.displaced, take_repeated_losses(findings, suppressed), process);
  append(results.suppressed, std::move(suppressed), process);
  append(results.findings, std::move(findings), process);
  append(results.timers, summarize_timers(facts, prediction), process);
  append(results.waits, summarize_waits(facts), process);
  return prediction.gain;
}

void add_process(const Recording& recording, const Facts& facts, const Collectives& collectives, Results& results) {
  const Trace& trace = facts.trace;
  ProcessSummary process{.file = recording.source ? recording.source->file : "",
                         .pid = trace.pid,
                         .rank = trace.rank,
                         .gpu_use = summarize_gpu_use(facts),
                         .host = trace.host,
                         .collectives = collectives.use};
  process.name = trace.rank                                                 ? fmt::format("rank {}", *trace.rank)
                 : !process.file.empty() && recording.processes.size() == 1 ? recording.command
                                                                            : fmt::format("pid {}", trace.pid);
  if (const std::optional<GpuUse>& use = process.gpu_use) {
    const GpuUse sum = results.summary.gpu_use.value_or(GpuUse());
    results.summary.gpu_use = {sum.busy + use->busy, sum.launching + use->launching, sum.waiting + use->waiting,
                               sum.host_work + use->host_work, sum.other + use->other};
  }
  results.processes.push_back(std::move(process));
}

// Wrong results cost more than any time, and a measured gain says more than a cost. Notes, which are only hints, come
// last.
bool comes_first(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& finding) {
    const bool priceless = finding.severity == Severity::error && !finding.cost;
    return std::tuple(finding.severity != Severity::note, !is_minor(finding), priceless,
                      finding.measured_gain ? std::optional(finding.measured_gain->value) : finding.cost);
  };
  return rank(a) > rank(b);
}

}  // namespace

Results analyse(std::span<const Recording> recordings, std::span<const Suppression> suppressions,
                const FactsVisitor& visit, std::span<const Member> members) {
  Results results;
  JobTime gain;
  std::vector<Track> tracks;
  std::vector<Collectives> collectives;
  note_endings(recordings, members, results);
  for (const Recording& recording : recordings) {
    if (results.command.empty()) results.command = recording.command;
    if (results.exit_status == 0) results.exit_status = recording.exit_status;
    for (const Trace& trace : recording.processes) {
      const Facts facts(trace);
      tracks.push_back(track_of(facts, tracks.size()));
      if (facts.sees(Sight::work_of_calls))
        gain.add(tracks.back(), judge_process(recording, facts, suppressions, results));
      append(results.kernels, summarize_kernels(facts), results.summary.processes);
      add_counts_and_notes(facts, results);
      add_process(recording, facts, collectives.emplace_back(find_collectives(facts)), results);
      add_breakdown(facts, results.processes.size() - 1, results);
      if (visit) visit(facts);
    }
  }
  results.predicted_gain = gain.total();
  results.findings = merge_findings(std::move(results.findings), tracks);
  results.suppressed = merge_findings(std::move(results.suppressed), tracks);
  results.displaced = merge_findings(std::move(results.displaced), tracks);
  keep_waits_that_a_rank_needs(results);
  take_roll(recordings, members, results);
  find_last_arrival(collectives, results);
  if (recordings.size() > 1 && recordings.front().source) {
    results.command += fmt::format(" and {} more", recordings.size() - 1);
  }
  if (results.summary.processes != 0 && results.summary.kernels == 0) {
    add_note(results, {NoteKind::no_kernels});
  }
  for (const Suppression& suppression : suppressions) {
    if (std::ranges::none_of(results.suppressed,
                             [&](const Finding& finding) { return suppresses(suppression, finding); })) {
      add_note(results, {NoteKind::unused_suppression, {suppression.source}});
    }
  }
  std::ranges::stable_sort(results.findings, comes_first);
  std::ranges::stable_sort(results.kernels, std::greater(), &KernelSummary::total);
  std::ranges::stable_sort(results.copies, std::greater(), &CopySummary::gpu);
  std::ranges::stable_sort(results.stacks, std::greater(), [](const StackTime& each) { return each.gpu + each.idle; });
  results.lines = lines_of(results.stacks);
  results.modules = modules_of(results.stacks);
  return results;
}

void heed_trial(Results& results) {
  for (Finding& finding : results.findings) {
    if (!finding.measured_gain || !finding.stake || finding.stake->with_others) continue;
    if (finding.measured_gain->value < Time(0) || !matters(finding.measured_gain->high, finding.stake->whole))
      finding.severity = Severity::note;
    if (results.trial->before && matters(finding.measured_gain->low, *results.trial->before))
      finding.severity = finding.rule->severity;
  }
  move_if(results.findings, results.withdrawn,
          [](const Finding& finding) { return finding.withdrawn_because.has_value(); });
  std::ranges::move(results.displaced, std::back_inserter(results.findings));
  results.displaced = take_repeated_losses(results.findings, results.suppressed);
  std::ranges::stable_sort(results.findings, comes_first);
  if (!results.withdrawn.empty()) results.predicted_gain.reset();
  for (const Finding& finding : results.withdrawn) {
    for (WaitSummary& wait : results.waits) {
      if (wait.verdict != WaitVerdict::redundant || !same_line(wait.place, finding.place)) continue;
      wait.verdict = WaitVerdict::needed;
      wait.reason = wait_reason(*finding.withdrawn_because);
    }
  }
}

}  // namespace kerntime
