#include "analysis/cases/case_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/pattern.hpp"

namespace kerntime {
std::vector<KernelCase> matching(const std::vector<KernelCase>& cases, const std::string& pattern, bool ranges) {
  constexpr std::size_t kMostListed = 40;
  const Pattern wanted(pattern);
  std::vector<KernelCase> found;
  std::vector<std::string> names;
  for (const KernelCase& each : cases) {
    if (wanted.occurs_in(each.is_range() ? each.range : each.signature)) found.push_back(each);
    if (names.size() <= kMostListed && std::ranges::count(names, each.name()) == 0) names.push_back(each.name());
  }
  if (!found.empty()) return found;
  if (names.size() > kMostListed) names.back() = "and more";
  const char* noun = ranges ? "NVTX range with GPU work" : "kernel";
  if (names.empty()) throw Error(fmt::format("nothing matches {}: the program had no {}", pattern, noun));
  throw Error(fmt::format("no {} matches {}. These ran: {}", noun, pattern, fmt::join(names, ", ")));
}

double time_of_matching(const std::vector<KernelCase>& cases, const std::string& pattern) {
  const Pattern wanted(pattern);
  double time = 0;
  for (const KernelCase& each : cases) time += wanted.occurs_in(each.signature) ? each.total : 0;
  return time;
}

bool matches(const KernelCase& kernel, const std::string& pattern) {
  return Pattern(pattern).occurs_in(kernel.signature);
}

std::vector<KernelCase> costliest(const std::vector<KernelCase>& cases, std::size_t most, double negligible_share) {
  std::vector<std::size_t> order(cases.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return std::pair(cases[i].total, cases[i].launches); });
  double left = 0;
  for (const KernelCase& each : cases) left += each.total;
  const double negligible = left * negligible_share;
  std::size_t count = 0;
  while (count < std::min(most, order.size()) && (left > negligible || negligible == 0))
    left -= cases[order[count++]].total;

  order.resize(count);
  std::ranges::sort(order);
  std::vector<KernelCase> chosen(count);
  std::ranges::transform(order, chosen.begin(), [&](std::size_t i) { return cases[i]; });
  return chosen;
}

}  // namespace kerntime
