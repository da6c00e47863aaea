#include "report/json.hpp"

#include "analysis/fixes/stakes.hpp"
#include "analysis/jobs/ranks.hpp"
#include "analysis/rules/rule.hpp"
#include "report/breakdown_json.hpp"
#include "report/json_parts.hpp"
#include "report/sentences/sentences.hpp"

namespace kerntime {
namespace {

Json value_of(const std::optional<Estimate>& estimate) { return estimate ? Json(estimate->value.count()) : Json(); }
Json interval_of(const std::optional<Estimate>& estimate) {
  return estimate ? Json::array({estimate->low.count(), estimate->high.count()}) : Json();
}

Json place_json(const Place& place) {
  const SourceFrame innermost = place.innermost();
  Json json = frame_json(innermost);
  json["exact_line"] = innermost.is_exact();
  json["call"] = known(place.call);
  json["place"] = words_of(place);
  json["source"] = known(innermost.text);
  json["stack"] = Json::array();
  for (const SourceFrame& frame : place.stack) json["stack"].push_back(frame_json(frame));
  return json;
}

Json json_of(const Finding& finding, const Results& results) {
  Json json = {{"rule", finding.rule->name},
               {"severity", name_of(finding.severity)},
               {"confidence", finding.certain ? "certain" : "likely"}};
  const Wording words = wording_of(finding);
  json.update(place_json(finding.place));
  json.update({{"count", finding.count},
               {"cost_ns", known(finding.cost)},
               {"predicted_gain_ns", known(finding.predicted_gain)},
               {"share", finding.stake ? Json(share_of(*finding.stake)) : Json()},
               {"share_of", finding.stake ? Json(finding.stake->of_timer ? "timer" : "run") : Json()},
               {"measured_gain_ns", value_of(finding.measured_gain)},
               {"measured_gain_ci_ns", interval_of(finding.measured_gain)},
               {"largest_change", if_given(finding.largest_change)},
               {"trial_remark", known(trial_remark_on(finding).erase(0, 1))},
               {"would_read_ns", known(finding.would_read)},
               {"message", words.message},
               {"detail", words.detail},
               {"fix", words.fix},
               {"patch", finding.source_fix ? known(finding.source_fix->diff) : Json()},
               {"process", finding.process},
               {"processes", finding.processes},
               {"ranks", ranks_of(results, finding.processes)}});
  if (finding.withdrawn_because)
    json.update(
        {{"withdrawn_because", clause_of(*finding.withdrawn_because)}, {"trial_remark", why_withdrawn(finding)}});
  return json;
}

Json json_of(const TimerSummary& timer) {
  return {{"kind", timer.by_events ? "events" : "clock"},
          {"start", place_json(timer.start)},
          {"stop", place_json(timer.stop)},
          {"range", known(timer.range)},
          {"count", timer.count},
          {"kernels", timer.kernels},
          {"reading_ns", known(timer.reading)},
          {"predicted_ns", known(timer.predicted)},
          {"gpu_ns", known(timer.gpu_time)},
          {"probe_ns", timer.probe_time.count()},
          {"stretch_ns", timer.stretch.count()},
          {"account", account_json(timer.account)},
          {"verdict", name_of(timer.verdict)},
          {"message", known(explanation_of(timer))},
          {"process", timer.process}};
}

Json json_of(const WaitSummary& wait) {
  Json json = place_json(wait.place);
  json.update({{"explicit", wait.is_explicit},
               {"count", wait.count},
               {"blocked_ns", wait.blocked.count()},
               {"waits_for", known(awaited_in_words(wait))},
               {"verdict", name_of(wait.verdict)},
               {"message", explanation_of(wait)},
               {"process", wait.process}});
  return json;
}

Json json_of(const KernelSummary& kernel) {
  return {{"name", known(kernel.name)},
          {"signature", known(kernel.full_name)},
          {"range", known(kernel.range)},
          {"launched_by", known(kernel.launched_by)},
          {"grid", if_known(product(kernel.grid) != 0, kernel.grid)},
          {"block", if_known(product(kernel.block) != 0, kernel.block)},
          {"shared_bytes", kernel.shared_bytes},
          {"count", kernel.count},
          {"launch_ns", known(kernel.launch)},
          {"queue_ns", known(kernel.queue)},
          {"execution_ns", known(kernel.execution)},
          {"longest_ns", known(kernel.longest)},
          {"total_ns", known(kernel.total)},
          {"process", kernel.process}};
}

Json json_of(const std::optional<GpuUse>& use) {
  if (!use) return {};
  return {{"busy_ns", use->busy.count()},
          {"idle_launching_ns", use->launching.count()},
          {"idle_waiting_ns", use->waiting.count()},
          {"idle_host_work_ns", use->host_work.count()},
          {"idle_other_ns", use->other.count()}};
}

Json json_of(const std::optional<CollectiveUse>& use) {
  if (!use) return {};
  return {{"count", use->count},
          {"collective_ns", use->time.count()},
          {"exposed_ns", use->exposed.count()},
          {"compute_ns", use->compute.count()},
          {"waited_ns", known(use->waited)}};
}

Json json_of(const Arrival& arrival, const Results& results) {
  const bool named = arrival.last.has_value();
  return {{"last_process", if_given(arrival.last)},
          {"last_rank", named ? if_given(results.processes[*arrival.last].rank) : Json()},
          {"compared", arrival.compared},
          {"times_last", if_known(named, arrival.times_last)},
          {"delay_ns", if_known(named, arrival.delay.count())},
          {"message", sentence_of(arrival, results)}};
}

Json json_of(const Job& job, const Results& results) {
  return {{"size", if_given(job.size)},
          {"missing_ranks", job.missing},
          {"arrival", job.arrival ? json_of(*job.arrival, results) : Json()}};
}

Json json_of(const ProcessSummary& process) {
  return {{"name", process.name},
          {"pid", if_known(process.pid != 0, process.pid)},
          {"rank", if_given(process.rank)},
          {"file", known(process.file)},
          {"gpu_time", json_of(process.gpu_use)},
          {"host", known(process.host)},
          {"collectives", json_of(process.collectives)},
          {"account", account_json(process.account)}};
}

Json json_of(const RunNote& note, const Results& results) {
  return {{"kind", name_of(note.kind)}, {"message", sentence_of(note, results)}};
}

Json json_of(const TimingLine& line) { return {{"before", line.before}, {"after", line.after}}; }

template <class Row, class... Context>
Json list(const std::vector<Row>& rows, const Context&... context) {
  Json json = Json::array();
  for (const Row& row : rows) json.push_back(json_of(row, context...));
  return json;
}

Json json_of(const Trial& trial, const Results& results) {
  return {{"same_output", trial.same_output ? Json(*trial.same_output) : Json()},
          {"difference", trial.difference ? Json(clause_of(*trial.difference)) : Json()},
          {"before_ns", known(trial.before)},
          {"after_ns", known(trial.after)},
          {"gain_ns", value_of(trial.gain)},
          {"gain_ci_ns", interval_of(trial.gain)},
          {"rounds", trial.rounds},
          {"plain_runs", trial.plain_runs},
          {"waits_skipped", trial.skipped},
          {"waits_inserted", trial.inserted},
          {"other_fixes", trial.remedies},
          {"lines", list(trial.lines)},
          {"withdrawn", list(results.withdrawn, results)}};
}

}  // namespace

std::string to_json(const Results& results) {
  const Summary& summary = results.summary;
  Json json = {{"schema", kJsonSchema},
               {"command", results.command},
               {"exit_status", if_known(results.exit_status != Recording::kUnknownStatus, results.exit_status)},
               {"summary",
                {{"kernels", summary.kernels},
                 {"kernel_ns", known(summary.kernel_time)},
                 {"copies", summary.copies},
                 {"syncs", summary.syncs},
                 {"gpu_records", summary.gpu_records},
                 {"host_samples", summary.host_samples},
                 {"page_faults", summary.page_faults},
                 {"gpu_time", json_of(summary.gpu_use)},
                 {"processes", summary.processes},
                 {"devices", summary.devices},
                 {"order_contradictions", summary.order_contradictions},
                 {"complete", summary.complete}}},
               {"processes", list(results.processes)},
               {"job", json_of(results.job, results)},
               {"predicted_gain_ns", known(results.predicted_gain)},
               {"findings", list(results.findings, results)},
               {"suppressed", list(results.suppressed, results)},
               {"timers", list(results.timers)},
               {"waits", list(results.waits)},
               {"kernels", list(results.kernels)},
               {"notes", list(results.notes, results)}};
  json.update(breakdown_json(results));
  if (results.trial) json["trial"] = json_of(*results.trial, results);
  return as_text(json);
}

}  // namespace kerntime
