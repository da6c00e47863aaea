#include "report/shared_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/sentences/places.hpp"

namespace kerntime {
namespace {

std::string key_of(const Place& place) {
  if (!place.has_line()) return words_of(place);
  const SourceFrame& frame = place.stack[place.key_frame];
  return fmt::format("{}:{}:{}", frame.file, frame.line, place.call);
}

// Where one process has several rows with a key, its nth goes with the nth of the others.
template <class Row, class KeyOf, class Slowness>
std::vector<SharedRow<Row>> share(const std::vector<Row>& rows, KeyOf key, Slowness slowness) {
  struct Alike {
    std::vector<std::size_t> shared;
    std::map<std::size_t, std::size_t> seen;  // by process
  };
  std::map<decltype(key(rows.front())), Alike> known;
  std::vector<SharedRow<Row>> shared;
  for (const Row& row : rows) {
    Alike& alike = known[key(row)];
    const std::size_t nth = alike.seen[row.process]++;
    if (nth == alike.shared.size()) {
      alike.shared.push_back(shared.size());
      shared.push_back({&row, {}});
    }
    SharedRow<Row>& entry = shared[alike.shared[nth]];
    entry.processes.push_back(row.process);
    if (row.*slowness > entry.slowest->*slowness) entry.slowest = &row;
  }
  for (SharedRow<Row>& entry : shared) std::ranges::sort(entry.processes);
  return shared;
}

}  // namespace

std::vector<SharedRow<TimerSummary>> shared_rows(const std::vector<TimerSummary>& timers) {
  const auto key = [](const TimerSummary& timer) {
    return std::tuple(key_of(timer.start), key_of(timer.stop), timer.by_events, timer.range, timer.verdict);
  };
  return share(timers, key, &TimerSummary::reading);
}

std::vector<SharedRow<WaitSummary>> shared_rows(const std::vector<WaitSummary>& waits) {
  const auto key = [](const WaitSummary& wait) { return std::pair(key_of(wait.place), wait.verdict); };
  return share(waits, key, &WaitSummary::blocked);
}

std::vector<SharedRow<KernelSummary>> shared_rows(const std::vector<KernelSummary>& kernels) {
  using View = std::string_view;
  const auto key = [](const KernelSummary& kernel) {
    return std::tuple(View(kernel.full_name), View(kernel.range), View(kernel.launched_by), kernel.grid, kernel.block,
                      kernel.shared_bytes);
  };
  return share(kernels, key, &KernelSummary::total);
}

}  // namespace kerntime
