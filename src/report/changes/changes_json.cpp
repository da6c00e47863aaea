#include <array>
#include <cmath>

#include "report/breakdown_json.hpp"
#include "report/changes/changes.hpp"
#include "report/json_parts.hpp"
#include "report/sentences/breakdown.hpp"

namespace kerntime {
namespace {

// These names are a promise to scripts.
Json doubt_json(Doubt doubt) {
  constexpr std::array kNames = {"",         "uneven-steps",    "different-profilers", "different-processes",
                                 "no-steps", "different-steps", "different-code",      "no-gpu-times"};
  return known(kNames.at(static_cast<std::size_t>(doubt)));
}

Json total_json(const RunChanges& changes) {
  const measure::Ratio& ratio = changes.total.ratio;
  return {{"ratio", ratio.value},
          {"ci", if_known(ratio.low > 0 && std::isfinite(ratio.high), {ratio.low, ratio.high})},
          {"verdict", name_of(changes.total.verdict)},
          {"a_ns", changes.a_time.count()},
          {"b_ns", changes.b_time.count()},
          {"per", changes.is_by_step() ? "step" : "run"}};
}

Json run_json(const ComparedRun& run) {
  Json steps;
  if (const std::optional<StepSummary>& of = run.results.steps) {
    steps = {{"count", of->count},
             {"median_ns", of->median.count()},
             {"account", account_json(of->account)},
             {"bound", name_of(of->bound)},
             {"total_ns", of->total.count()}};
  }
  return {{"devices", run.results.summary.devices}, {"account", account_json(run.results.account)}, {"steps", steps}};
}

Json share_json(const std::optional<LineShare>& line) {
  if (!line) return {};
  Json json = frame_json(line->frame);
  json.update({{"mine", line->is_users},
               {"source", known(line->frame.text)},
               {"gpu_ns", line->gpu.count()},
               {"idle_ns", line->idle.count()}});
  return json;
}

}  // namespace

std::string to_json(const RunChanges& changes) {
  Json json = {{"schema", kJsonSchema},
               {"a", changes.a.name},
               {"b", changes.b.name},
               {"threshold", changes.threshold},
               {"tolerance", nullptr},
               {"paired", false},
               {"total", changes.has_times() ? total_json(changes) : Json()},
               {"doubt", doubt_json(changes.doubt)},
               {"reason", known(reason_for(changes))},
               {"runs", {{"a", run_json(changes.a)}, {"b", run_json(changes.b)}}}};
  for (const char* list : {"causes", "lines", "results", "unpaired", "notes"}) json[list] = Json::array();
  for (const CauseChange& each : changes.causes) {
    json["causes"].push_back({{"cause", name_of(each.cost)},
                              {"verdict", name_of(each.verdict)},
                              {"a_ns", each.a.count()},
                              {"b_ns", each.b.count()}});
  }
  for (const LineChange& line : changes.lines) {
    json["lines"].push_back({{"verdict", name_of(line.verdict)},
                             {"gpu_change_ns", line.gpu.count()},
                             {"idle_change_ns", line.idle.count()},
                             {"a", share_json(line.a)},
                             {"b", share_json(line.b)}});
  }
  for (const Note& note : notes_on(changes)) json["notes"].push_back({{"kind", note.kind}, {"message", note.message}});
  return as_text(json);
}

}  // namespace kerntime
