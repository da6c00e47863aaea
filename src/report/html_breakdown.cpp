#include "report/html_breakdown.hpp"

#include <algorithm>
#include <map>

#include "report/sentences/breakdown.hpp"
#include "report/tables_text.hpp"

namespace kerntime {
namespace {

// A page gets passed round, so it holds the source only of the lines that are worth a look.
constexpr double kLeastShare = 0.005;
constexpr std::size_t kMostLines = 100;

void add(LineTime& sum, const LineTime& more) {
  sum.launches += more.launches;
  sum.gpu += more.gpu;
  sum.idle += more.idle;
}

// A line of a template is in as many functions as the template has instances, but a listing has it once.
std::vector<LineTime> once_each(const std::vector<LineTime>& lines) {
  std::map<std::tuple<std::string, std::uint32_t, std::string>, std::size_t> indices;
  std::vector<LineTime> merged;
  for (const LineTime& line : lines) {
    const SourceFrame& frame = line.frame;
    const auto [at, is_new] =
        indices.try_emplace({frame.file, frame.line, frame.is_exact() ? "" : frame.function}, merged.size());
    is_new ? merged.push_back(line) : add(merged[at->second], line);
  }
  return merged;
}

Json figures_of(const LineTime& line) {
  return {{"launches", line.launches}, {"gpu_ns", line.gpu.count()}, {"idle_ns", line.idle.count()}};
}

Json sum_of(std::span<const LineTime> lines) {
  LineTime sum;
  for (const LineTime& line : lines) add(sum, line);
  Json json = figures_of(sum);
  json["count"] = lines.size();
  return json;
}

void keep_costly_lines(std::vector<LineTime> lines, Json& report) {
  LineTime all;
  for (const LineTime& line : lines) add(all, line);
  const auto share = [&](const LineTime& line) {
    return std::max(share_of(line.gpu, all.gpu), share_of(line.idle, all.idle));
  };
  std::ranges::stable_sort(lines, std::greater(), share);
  std::size_t shown = 0;
  while (shown < std::min(lines.size(), kMostLines) && share(lines[shown]) >= kLeastShare) ++shown;

  report["lines"] = Json::array();
  for (const LineTime& line : std::span(lines).first(shown)) {
    report["lines"]
        .emplace_back(figures_of(line))
        .update({{"file", known(line.frame.file)},
                 {"line", if_known(line.frame.line != 0, line.frame.line)},
                 {"function", known(line.frame.function)},
                 {"mine", line.is_users},
                 {"exact_line", line.frame.is_exact()},
                 {"source", if_known(line.frame.is_exact(), known(line.frame.text))}});
  }
  report["other_lines"] = sum_of(std::span(lines).subspan(shown));
}

// The report has the costliest stacks only. With the sum of the others, a flame graph still adds up.
void complete_stacks(const std::vector<StackTime>& stacks, Json& report) {
  const std::size_t listed = report["stacks"].size();
  for (std::size_t i = 0; i < listed; ++i) {
    const std::vector<SourceFrame>& frames = stacks[i].place.stack;
    for (std::size_t j = 0; j < frames.size(); ++j)
      report["stacks"][i]["stack"][j]["exact_line"] = frames[j].is_exact();
  }
  LineTime rest;
  for (const StackTime& stack : std::span(stacks).subspan(listed)) {
    rest.launches += stack.launches;
    rest.gpu += stack.gpu;
    rest.idle += stack.idle;
  }
  report["other_stacks"] = figures_of(rest);
  report["other_stacks"]["count"] = stacks.size() - listed;
}

// The page has steps only where the text report has them.
void complete_steps(const Results& results, Json& steps) {
  if (!has_headline(results)) {
    steps = nullptr;
    return;
  }
  steps["owner"] = whose(results, std::span(&results.steps->process, 1));
  steps["remarks"] = remarks_on(*results.steps);
  Json& lengths = steps["lengths_ns"] = Json::array();
  for (const Time length : results.steps->lengths) lengths.push_back(length.count());
}

}  // namespace

void fit_breakdown_to_page(const Results& results, Json& report) {
  complete_steps(results, report["steps"]);
  keep_costly_lines(once_each(results.lines), report);
  complete_stacks(results.stacks, report);
  for (std::size_t i = 0; i < results.copies.size(); ++i) report["copies"][i]["where"] = place_of(results.copies[i]);
}

}  // namespace kerntime
