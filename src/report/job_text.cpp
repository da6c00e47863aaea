#include "report/job_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "report/sentences/sentences.hpp"

namespace kerntime {

void write_collectives(const Results& results, Page& page) {
  constexpr std::size_t kMostProcesses = 16;
  if (!results.job.arrival) return;
  std::vector<const ProcessSummary*> processes;
  for (const ProcessSummary& process : results.processes) {
    if (process.collectives) processes.push_back(&process);
  }
  const std::size_t all = processes.size();
  if (all > kMostProcesses) {
    std::ranges::stable_sort(processes, {}, [](const ProcessSummary* process) {
      return std::pair(process->collectives->waited, process->collectives->time);
    });
    processes.resize(kMostProcesses);
  }
  std::ranges::stable_sort(processes, {}, &ProcessSummary::rank);

  Rows rows = {{"process", "compute", "collectives", "count", "not overlapped", "waiting for others"}};
  for (const ProcessSummary* process : processes) {
    const CollectiveUse& use = *process->collectives;
    rows.push_back({process->name, in_words(use.compute), in_words(use.time), with_commas(use.count),
                    in_words(use.exposed), use.waited ? in_words(*use.waited) : "?"});
  }
  page.add("Collectives", Style::bold).end_line();
  page.table(rows, 1);
  if (all > kMostProcesses)
    page.paragraph(
        fmt::format("and {} more that spend longer in them, which --json lists.", with_commas(all - kMostProcesses)),
        2);
  page.paragraph(sentence_of(*results.job.arrival, results), 2);
  page.end_line();
}

}  // namespace kerntime
