#include "report/timings_json.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/case_words.hpp"
#include "report/google_benchmark.hpp"
#include "report/json_parts.hpp"
#include "report/sentences/causes.hpp"
#include "report/sentences/places.hpp"
#include "report/timings_text.hpp"

namespace kerntime {
namespace {

using wire::StepOutcome;

Json identity_of(const KernelCase& of) {
  const SourceFrame frame = of.place.innermost();
  return {{"kernel", of.name()},
          {"signature", known(of.signature)},
          {"range", known(of.range)},
          {"file", known(frame.file)},
          {"line", if_known(frame.line != 0, frame.line)},
          {"place", known(words_of(of.place))}};
}

void add_shape(Json& json, const measure::LaunchShape& shape) {
  json.update({{"grid", shape.grid}, {"block", shape.block}, {"shared_bytes", shape.shared_bytes}});
}

void add_timing(Json& json, const measure::Timing& timing) {
  json.update(timing_json(timing));
  json.update(checks_json(timing));
  json["quantiles_ns"] = quantiles_json(timing.quantiles);
}

void add_rates(Json& json, const measure::Rates& rates) {
  json.update({{"bytes_per_second", if_given(rates.bytes.value())},
               {"of_peak_bytes", if_given(rates.bytes.of_peak())},
               {"flops_per_second", if_given(rates.flops.value())},
               {"of_peak_flops", if_given(rates.flops.of_peak())},
               {"above_peak", rates.bytes.is_refused || rates.flops.is_refused}});
}

Json json_of(const measure::Counters& of) {
  return if_known(of.known,
                  {{"dram_read_bytes", std::llround(of.dram_read_bytes)},
                   {"dram_written_bytes", std::llround(of.dram_written_bytes)},
                   {"l2_bytes", std::llround(of.l2_bytes)},
                   {"sectors_per_request", if_known(of.requests > 0, of.sectors_per_request())},
                   {"instructions", std::llround(of.instructions)},
                   {"achieved_occupancy", of.occupancy},
                   {"of_peak", {{"dram", of.dram_busy}, {"l2", of.l2_busy}, {"l1", of.l1_busy}, {"sm", of.sm_busy}}}});
}

void add_explanation(Json& json, const Explanation& of) {
  const auto place = [](const KernelLine& at) {
    return Json{{"file", known(at.file)}, {"line", if_known(at.line != 0, at.line)}};
  };
  json["why"] = json["lines"] = if_known(!of.causes.empty(), Json::array());
  for (const Cause& cause : of.causes) {
    const CauseWording words = wording_of(cause);
    Json row = {{"cause", name_of(cause.kind)}};
    row.update(place(cause.place));
    row.update({{"share", cause.share}, {"message", words.message}, {"fix", known(words.fix)}});
    json["why"].push_back(row);
  }
  for (const KernelLineShare& line : of.lines) {
    Json row = place(line.place);
    row.update({{"share", line.share}, {"source", if_given(line.text)}});
    json["lines"].push_back(row);
  }
}

Json json_of(const KernelCase& of) {
  Json json = identity_of(of);
  add_shape(json, of.shape);
  add_timing(json, of.timing());
  add_rates(json, of.rates);
  const wire::KernelFacts& facts = of.facts;
  const bool replayed = of.replayed.samples != 0;
  json.update({{"replayed", replayed},
               {"in_place_because", if_known(!replayed, of.obstacle)},
               {"launches", of.launches},
               {"total_ns", if_known(of.total > 0, std::llround(of.total))},
               {"varies", of.varies},
               {"operator", if_known(of.by_library, of.place.call)},
               {"launch", if_known(replayed, of.chosen + 1)},
               {"in_place_ns", if_known(of.in_place.samples != 0, std::llround(of.in_place.median))},
               {"spilled_bytes", of.spilled_bytes},
               {"registers", if_known(facts.known, facts.registers)},
               {"static_shared_bytes", if_known(facts.known, facts.static_shared_bytes)},
               {"local_bytes", if_known(facts.known, facts.local_bytes)},
               {"occupancy", if_known(facts.known, facts.occupancy)},
               {"waves", if_known(facts.known, facts.waves)},
               {"mapped_host_memory", if_known(facts.known, facts.uses_host_memory)},
               {"counters", json_of(of.counters)},
               {"bound", known(bound_of(of))},
               {"code", if_known(facts.code != 0, fmt::format("{:016x}", facts.code))}});
  add_explanation(json, of.why);
  return json;
}

Json json_of(const KernelCase& of, const wire::ShapeStep& step) {
  constexpr std::array kOutcomes = {"", "", "", "same", "differs", "refused", "faulted", "timed-out"};
  Json json = {{"kernel", of.name()}};
  add_shape(json, step.shape);
  add_timing(json, step.timing);
  json.update({{"same_output", step.outcome == StepOutcome::same},
               {"largest_error", if_known(step.has_error && std::isfinite(step.error.largest), step.error.largest)},
               {"outcome", kOutcomes.at(static_cast<std::size_t>(step.outcome))}});
  return json;
}

Json json_of(const KernelCase& of, const wire::Tuning& tuning) {
  const bool tuned = of.obstacle.empty();
  Json original = json_of(of);
  original["same_output"] = if_known(tuned, true);
  Json tried = Json::array();
  std::size_t untried = 0;
  for (const wire::ShapeStep& step : std::span(tuning.steps).first(tuning.shapes)) {
    step.outcome > StepOutcome::running ? tried.push_back(json_of(of, step)) : void(++untried);
  }
  const wire::ShapeStep* best = tuned ? tuning.best_step() : nullptr;
  const measure::Ratio& ratio = tuning.ratio;
  Json json = identity_of(of);
  json.update({{"refused", known(of.obstacle)},
               {"original", original},
               {"best", best != nullptr ? json_of(of, *best) : if_known(tuned, original)},
               {"speedup", if_known(tuned, best != nullptr ? 1 / ratio.value : 1.0)},
               {"speedup_ci", if_known(best != nullptr, {1 / ratio.high, 1 / ratio.low})},
               {"paste", best != nullptr ? Json(line_to_paste(of, best->shape)) : Json()},
               {"original_varies", tuning.varies},
               {"must_cover", tuning.must_cover},
               {"poisoned_inputs", tuning.poisoned_inputs},
               {"untried", untried},
               {"tried", tried}});
  return json;
}

Json json_of(const Compared& of) {
  const bool timed = of.a_time > 0;
  const auto side = [&](const KernelCase& each, double time, const std::vector<double>& runs) {
    Json json = identity_of(each);
    if (!each.is_range()) add_shape(json, each.shape);
    json["time_ns"] = if_known(timed, std::llround(time));
    json["runs_ns"] = runs;
    add_rates(json, each.rates);
    add_explanation(json, each.why);
    json["quantiles_ns"] = quantiles_json((of.replayed ? each.replayed : each.in_place).quantiles);
    return json;
  };
  const double error = of.output.agreement.largest_error;
  return {{"kernel", of.a.name()},
          {"range", known(of.a.range)},
          {"ratio", if_known(timed, of.ratio.value)},
          {"ci", if_known(timed && of.ratio.low > 0, {of.ratio.low, of.ratio.high})},
          {"verdict", name_of(of.verdict)},
          {"because", known(why_one_is_faster(of))},
          {"same_output", if_given(of.output.same())},
          {"largest_error", if_known(of.output.same() && std::isfinite(error), error)},
          {"output", output_in_words(of.output)},
          {"reasons", reasons_and_bounds(of)},
          {"pairs", of.pairs},
          {"replayed", of.replayed},
          {"a", side(of.a, of.a_time, of.a_runs)},
          {"b", side(of.b, of.b_time, of.b_runs)}};
}

Json json_of(const Total& of) {
  return {{"ratio", of.ratio.value},
          {"ci", if_known(of.ratio.low > 0, {of.ratio.low, of.ratio.high})},
          {"verdict", name_of(of.verdict)},
          {"a_ns", std::llround(of.a_time)},
          {"b_ns", std::llround(of.b_time)}};
}

std::string document(Json json, const std::vector<Note>& notes) {
  json["notes"] = Json::array();
  for (const Note& note : notes) json["notes"].push_back({{"kind", note.kind}, {"message", note.message}});
  return as_text(json);
}

Json heading_of(const BenchResults& results) {
  return {{"schema", kJsonSchema}, {"command", results.command}, {"warm", results.warm}, {"results", Json::array()}};
}

}  // namespace

std::string to_json(const BenchResults& results) {
  Json json = heading_of(results);
  for (const KernelCase& each : results.cases) {
    json["results"].emplace_back(json_of(each))["share"] = if_known(each.total > 0, each.total / results.kernel_time);
  }
  json.update({{"sustained", results.sustained},
               {"kernel_pattern", known(results.selection.pattern)},
               {"left_out_ns", if_known(results.selection.pattern.empty(), std::llround(results.selection.left_out))}});
  return document(json, results.notes);
}

// In the order of the source, which unlike that of cost stays the same from run to run.
std::string to_google_benchmark(const BenchResults& results) {
  std::vector<KernelCase> cases = results.cases;
  std::ranges::stable_sort(cases, {}, [](const KernelCase& each) {
    std::vector<std::pair<std::string, std::uint32_t>> lines;
    lines.reserve(each.place.stack.size());
    for (const SourceFrame& frame : each.place.stack) lines.emplace_back(frame.file, frame.line);
    return std::pair(lines, each.signature);
  });
  std::vector<TrackedTime> times;
  for (const KernelCase& each : cases) {
    const measure::Timing& timing = each.timing();
    const std::string name =
        fmt::format("{}{}/grid:{}/block:{}", each.name(), each.range.empty() ? "" : "/" + each.range,
                    fmt::join(each.shape.grid, "x"), fmt::join(each.shape.block, "x"));
    if (timing.samples != 0)
      times.push_back({name, timing.samples, timing.median, timing.median, each.rates.bytes.value()});
  }
  return google_benchmark_json(times);
}

std::string to_json(const TuneResults& results) {
  Json json = heading_of(results);
  for (std::size_t i = 0; i < results.cases.size(); ++i)
    json["results"].push_back(json_of(results.cases[i], results.tunings[i]));
  json["tolerance"] = results.tolerance;
  return document(json, results.notes);
}

std::string to_json(const CompareResults& results) {
  Json json = {{"schema", kJsonSchema},
               {"a", results.a},
               {"b", results.b},
               {"threshold", results.threshold},
               {"tolerance", if_given(results.tolerance)},
               {"paired", results.paired},
               {"total", results.total ? json_of(*results.total) : Json()},
               {"results", Json::array()},
               {"unpaired", Json::array()}};
  for (const Compared& each : results.results) json["results"].push_back(json_of(each));
  for (const auto& [side, cases] : {std::pair("a", &results.only_in_a), std::pair("b", &results.only_in_b)}) {
    for (const KernelCase& each : *cases) json["unpaired"].emplace_back(identity_of(each))["side"] = side;
  }
  return document(json, results.notes);
}

}  // namespace kerntime
