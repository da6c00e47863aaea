#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "kerntime/kerntime.hpp"
#include "measure/comparison.hpp"
#include "report/google_benchmark.hpp"
#include "report/json_parts.hpp"
#include "report/page.hpp"
#include "report/timing_words.hpp"

namespace kerntime {  // NOLINT(modernize-concat-nested-namespaces): clang-format 14 rejects the joined form
inline namespace v2 {
namespace {

measure::Timing timing_of(const Result& result) {
  return {.samples = result.samples,
          .throttled = result.throttled,
          .median = result.median_ns,
          .low = result.ci_ns[0],
          .high = result.ci_ns[1],
          .centre = result.centre_ns,
          .centre_error = result.centre_error_ns,
          .floor = result.median_ns - result.net_ns,
          .sampling = result.sampling_ns,
          .megahertz = result.clock_mhz,
          .settled = result.settled,
          .by_events = result.by_events,
          .witness = result.witness_ns.value_or(0),
          .neighbours = result.neighbours,
          .sustained = result.sustained_ns.value_or(0),
          .rested = result.rested_ns.value_or(0)};
}

std::string label_of(const Result& result) {
  std::string label = result.name.empty() && result.parameters.empty() ? "work" : result.name;
  for (const auto& [name, value] : result.parameters)
    label += fmt::format("{}{}={}", label.empty() ? "" : " ", name, value);
  return label;
}

std::string share_in_words(const std::optional<double>& share) {
  return share ? fmt::format("{:.0f}%", *share * 100) : "";
}

// What a row of JSON and a row of CSV share.
Json figures_of(const Result& result) {
  Json row = timing_json(timing_of(result));
  row.update({{"net_ns", std::llround(result.net_ns)},
              {"span_ns", std::llround(result.span_ns)},
              {"timer", known(result.timer)},
              {"kernels", if_known(result.kernels != 0 || result.timer == "cupti", result.kernels)},
              {"bytes_per_second", if_given(result.bytes_per_second)},
              {"items_per_second", if_given(result.items_per_second)},
              {"of_copy_ceiling", if_given(result.of_copy_ceiling)},
              {"note", known(result.note)},
              {"wall_ns", std::llround(result.wall_ns)},
              {"flops_per_second", if_given(result.flops_per_second)},
              {"of_peak_bytes", if_given(result.of_peak_bytes)},
              {"of_peak_flops", if_given(result.of_peak_flops)}});
  row.update(checks_json(timing_of(result)));
  return row;
}

// A spreadsheet runs a cell that starts with one of these signs, even in quotes. A negative number is none.
bool reads_as_formula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  text.remove_prefix(std::min(text.find_first_not_of(" \n"), text.size()));
  if (text.find_first_of("=+-@") != 0) return false;
  return !text.starts_with('-') || !Json::parse(text, nullptr, false).is_number();
}

// Quotes also keep a cell whole where semicolons or tabs part the cells.
std::string csv_field(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  std::string text = value;
  if (reads_as_formula(text)) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  for (std::size_t at = text.find('"'); at != std::string::npos; at = text.find('"', at + 2)) text.insert(at, 1, '"');
  return '"' + text + '"';
}

}  // namespace

std::string table(const std::vector<Result>& results) {
  std::vector<std::vector<std::string>> rows = {{"name", "time", "95%", "net", "samples", "span", "wall", "bytes",
                                                 "of ceiling", "of peak", "arithmetic", "of peak", "items"}};
  for (const Result& result : results) {
    rows.push_back({label_of(result), precisely(result.median_ns), uncertainty_of(timing_of(result)),
                    precisely(result.net_ns), std::to_string(result.samples),
                    result.span_ns > 1.01 * result.median_ns ? precisely(result.span_ns) : "",
                    result.wall_ns > 1.01 * result.median_ns ? precisely(result.wall_ns) : "",
                    rate_in_words(result.bytes_per_second, "B/s"), share_in_words(result.of_copy_ceiling),
                    share_in_words(result.of_peak_bytes), rate_in_words(result.flops_per_second, "FLOP/s"),
                    share_in_words(result.of_peak_flops), rate_in_words(result.items_per_second, "/s")});
  }
  for (std::size_t column = rows.front().size() - 1; column > 0; --column) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return !row[column].empty(); })) continue;
    for (auto& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
  Page page(false);
  page.table(rows, 1);
  for (const Result& result : results) {
    if (!result.note.empty()) page.paragraph(fmt::format("{}: {}.", label_of(result), result.note), 2, 2);
  }
  return page.text();
}

std::string json(const std::vector<Result>& results) {
  Json rows = Json::array();
  for (const Result& result : results) {
    Json& row = rows.emplace_back(
        Json{{"kernel", label_of(result)}, {"name", known(result.name)}, {"parameters", Json::object()}});
    for (const auto& [name, value] : result.parameters) row["parameters"][name] = value;
    row.update(figures_of(result));
  }
  return as_text({{"schema", kJsonSchema}, {"results", rows}});
}

std::string google_benchmark(const std::vector<Result>& results) {
  std::vector<TrackedTime> times;
  for (const Result& result : results) {
    std::string name = result.name.empty() ? "work" : result.name;
    for (const auto& [parameter, value] : result.parameters) name += fmt::format("/{}:{}", parameter, value);
    times.push_back(
        {name, result.samples, result.median_ns, result.wall_ns, result.bytes_per_second, result.items_per_second});
  }
  return google_benchmark_json(times);
}

std::string csv(const std::vector<Result>& results) {
  std::vector<std::string> parameters;
  for (const Result& result : results) {
    for (const auto& [name, value] : result.parameters) {
      if (std::ranges::count(parameters, name) == 0) parameters.push_back(name);
    }
  }
  const auto line = [&](const Result& result, bool heading) {
    std::vector<std::string> fields;
    const auto add = [&](const std::string& name, const Json& value) {
      fields.push_back(csv_field(heading ? Json(name) : value));
    };
    add("name", result.name);
    for (const std::string& name : parameters) {
      const auto found = std::ranges::find(result.parameters, name, &std::pair<std::string, std::string>::first);
      add(name, found != result.parameters.end() ? found->second : "");
    }
    Json figures = figures_of(result);
    for (const auto& figure : figures.items()) {
      if (figure.key() != "ci_ns") add(figure.key(), figure.value());
      if (figure.key() == "ci_ns") add("ci_low_ns", figure.value()[0]), add("ci_high_ns", figure.value()[1]);
    }
    return fmt::format("{}\n", fmt::join(fields, ","));
  };
  std::string text = line({}, true);
  for (const Result& result : results) text += line(result, false);
  return text;
}

std::ostream& operator<<(std::ostream& stream, const Result& result) { return stream << table({result}); }

std::ostream& operator<<(std::ostream& stream, const Comparison& comparison) {
  std::vector<Result> sides = {comparison.a, comparison.b};
  sides[0].name += sides[0].name.empty() ? "A" : " A";
  sides[1].name += sides[1].name.empty() ? "B" : " B";
  Page note(false);
  if (!comparison.note.empty()) note.paragraph(fmt::format("note: {}.", comparison.note), 2, 2);
  return stream << table(sides)
                << fmt::format("B against A: {}, {} ({}){}\n",
                               name_of(static_cast<measure::Verdict>(comparison.verdict)),
                               change_in_words(comparison.ratio),
                               interval_in_words({comparison.ratio, comparison.ci[0], comparison.ci[1]}),
                               comparison.same_output.value_or(false) ? ", same output" : "")
                << note.text();
}

}  // namespace v2
}  // namespace kerntime
