#include <algorithm>
#include <map>
#include <set>

#include "analysis/account/breakdown.hpp"

namespace kerntime {
namespace {

class LineSums {
 public:
  LineTime& add(const SourceFrame& frame, bool is_users, const StackTime& stack) {
    const std::string function = frame.line == 0 ? frame.function : "";  // a lambda shares its line
    LineTime& line = lines_.try_emplace({frame.file, frame.line, function}, LineTime{frame, is_users}).first->second;
    line.launches += stack.launches;
    line.gpu += stack.gpu;
    if (stack.is_backward) line.backward += stack.gpu;
    line.idle += stack.idle;
    line.gpu_in_steps += stack.gpu_in_steps;
    line.in_steps += stack.in_steps;
    return line;
  }

  std::vector<LineTime> take_sorted() {
    std::vector<LineTime> sorted;
    sorted.reserve(lines_.size());
    for (auto& [key, line] : lines_) sorted.push_back(std::move(line));
    std::ranges::stable_sort(sorted, std::greater(), [](const LineTime& line) { return line.gpu + line.idle; });
    return sorted;
  }

 private:
  std::map<std::tuple<std::string, std::uint32_t, std::string>, LineTime> lines_;
};

}  // namespace

std::vector<LineTime> lines_of(const std::vector<StackTime>& stacks) {
  LineSums lines;
  std::map<LineTime*, LineSums> beneath;
  for (const StackTime& stack : stacks) {
    const bool is_users = !stack.place.stack.empty();
    LineTime& line = lines.add(stack.place.innermost(), is_users, stack);
    if (!stack.package.file.empty()) beneath[&line].add(stack.package, false, stack);
  }
  for (auto& [line, packages] : beneath) line->packages = packages.take_sorted();
  return lines.take_sorted();
}

std::vector<ModuleTime> modules_of(const std::vector<StackTime>& stacks) {
  std::map<std::string, ModuleTime> sums;
  for (const StackTime& stack : stacks) {
    if (stack.launches == 0 && stack.gpu == Time(0)) continue;
    for (const std::string& name : std::set(stack.modules.begin(), stack.modules.end())) {
      ModuleTime& sum = sums.try_emplace(name, ModuleTime{name}).first->second;
      sum.launches += stack.launches;
      sum.gpu += stack.gpu;
      if (name == stack.modules.front()) sum.own += stack.gpu;
      if (stack.is_backward) sum.backward += stack.gpu;
    }
  }
  std::vector<ModuleTime> sorted;
  sorted.reserve(sums.size());
  for (auto& [name, sum] : sums) sorted.push_back(std::move(sum));
  std::ranges::stable_sort(sorted, std::greater(), &ModuleTime::gpu);
  return sorted;
}

}  // namespace kerntime
