#include "report/breakdown_json.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "report/sentences/breakdown.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kMostStacks = 1000;

Json steps_json(const StepSummary& steps) {
  return {{"count", steps.count},
          {"median_ns", steps.median.count()},
          {"account", account_json(steps.account)},
          {"bound", name_of(steps.bound)},
          {"place", steps.place ? frame_json(steps.place->innermost()) : Json()},
          {"message", headline_of(steps)},
          {"total_ns", steps.total.count()},
          {"set_apart", steps.set_apart},
          {"spikes", steps.spikes},
          {"spikes_ns", steps.in_spikes.count()},
          {"drift_ns", known(steps.drift)},
          {"process", steps.process}};
}

Json lines_json(const std::vector<LineTime>& lines) {
  Json rows = Json::array();
  for (const LineTime& line : lines) {
    rows.emplace_back(frame_json(line.frame))
        .update({{"mine", line.is_users},
                 {"exact_line", line.frame.is_exact()},
                 {"source", known(line.frame.text)},
                 {"launches", line.launches},
                 {"gpu_ns", line.gpu.count()},
                 {"idle_ns", line.idle.count()}});
    if (line.backward > Time(0)) rows.back()["backward_ns"] = line.backward.count();
    if (!line.packages.empty()) rows.back()["packages"] = lines_json(line.packages);
  }
  return rows;
}

Json operators_json(const std::vector<StackTime>& stacks) {
  std::map<std::string_view, std::pair<Time, std::size_t>> sums;
  for (const StackTime& stack : stacks) {
    const bool has_work = stack.launches != 0 || stack.gpu != Time(0);
    if (!stack.by_library || !has_work || stack.place.stack.empty() || stack.place.call.empty()) continue;
    sums[stack.place.call].first += stack.gpu;
    sums[stack.place.call].second += stack.launches;
  }
  std::vector<std::pair<std::string_view, std::pair<Time, std::size_t>>> sorted(sums.begin(), sums.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& each) { return each.second; });
  Json rows = Json::array();
  for (const auto& [name, sum] : sorted)
    rows.push_back({{"name", name}, {"launches", sum.second}, {"gpu_ns", sum.first.count()}});
  return rows;
}

Json modules_json(const std::vector<ModuleTime>& modules) {
  Json rows = Json::array();
  for (const ModuleTime& each : modules) {
    rows.push_back({{"name", each.name},
                    {"launches", each.launches},
                    {"gpu_ns", each.gpu.count()},
                    {"own_ns", each.own.count()},
                    {"backward_ns", if_known(each.backward > Time(0), each.backward.count())}});
  }
  return rows;
}

Json stacks_json(const std::vector<StackTime>& stacks) {
  Json rows = Json::array();
  for (const StackTime& stack : std::span(stacks).first(std::min(stacks.size(), kMostStacks))) {
    Json frames = Json::array();
    for (const SourceFrame& frame : stack.place.stack) frames.push_back(frame_json(frame));
    rows.push_back(
        {{"stack", std::move(frames)},
         {"within", known(stack.within)},
         {"within_line", if_known(stack.package.line != 0, stack.package.line)},
         {"call", known(stack.place.name.called.name.empty() ? stack.place.call : stack.place.name.called.name)},
         {"sampled", !stack.place.example},
         {"launches", stack.launches},
         {"gpu_ns", stack.gpu.count()},
         {"idle_ns", stack.idle.count()},
         {"process", stack.process}});
  }
  return rows;
}

Json copies_json(const std::vector<CopySummary>& all) {
  Json rows = Json::array();
  for (const CopySummary& copies : all) {
    rows.emplace_back(frame_json(copies.place.innermost()))
        .update({{"direction", if_known(copies.direction != Direction::unknown, name_of(copies.direction))},
                 {"memory", if_known(copies.memory != Memory::unknown, name_of(copies.memory))},
                 {"migration", copies.migrates},
                 {"count", copies.count},
                 {"bytes", if_given(copies.bytes)},
                 {"gpu_ns", known(copies.gpu)},
                 {"of_link", if_given(copies.of_link())},
                 {"process", copies.process}});
  }
  return rows;
}

}  // namespace

Json frame_json(const SourceFrame& frame) {
  return {{"file", known(frame.file)},
          {"line", if_known(frame.line != 0, frame.line)},
          {"function", known(frame.function)}};
}

Json account_json(const std::optional<Account>& account) {
  Json json;
  for (std::size_t i = 0; account && i < Account::kCosts; ++i)
    json[std::string(name_of(static_cast<Cost>(i))) + "_ns"] = account->parts[i].count();
  return json;
}

Json breakdown_json(const Results& results) {
  return {{"account", account_json(results.account)}, {"steps", results.steps ? steps_json(*results.steps) : Json()},
          {"lines", lines_json(results.lines)},       {"operators", operators_json(results.stacks)},
          {"stacks", stacks_json(results.stacks)},    {"copies", copies_json(results.copies)},
          {"modules", modules_json(results.modules)}};
}

}  // namespace kerntime
