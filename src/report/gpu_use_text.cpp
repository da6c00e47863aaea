#include "report/gpu_use_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"

namespace kerntime {

void write_gpu_use(const Results& results, Page& page) {
  constexpr std::size_t kMostProcesses = 16;
  if (!results.summary.gpu_use) return;
  const bool several = results.processes.size() > 1;
  Rows rows = {
      {"process", "first to last work", "busy", "idle: launching", "idle: a wait", "idle: host work", "idle: other"}};
  const auto add_row = [&](const std::string& name, const GpuUse& use) {
    rows.push_back({name, in_words(use.total())});
    for (const Time part : {use.busy, use.launching, use.waiting, use.host_work, use.other}) {
      rows.back().push_back(percent(part, use.total()));
    }
  };
  std::vector<const ProcessSummary*> processes;
  processes.reserve(results.processes.size());
  for (const ProcessSummary& process : results.processes) processes.push_back(&process);
  std::ranges::stable_sort(processes, {}, &ProcessSummary::rank);
  for (const ProcessSummary* process : processes) {
    if (several && process->gpu_use && rows.size() <= kMostProcesses) add_row(process->name, *process->gpu_use);
  }
  add_row(fmt::format("all {}", results.processes.size()), *results.summary.gpu_use);
  for (auto& row : rows) row.erase(row.begin(), row.begin() + (several ? 0 : 1));
  page.add("GPU time", Style::bold).end_line();
  page.table(rows, several ? 1 : 0);
  page.end_line();
}

}  // namespace kerntime
