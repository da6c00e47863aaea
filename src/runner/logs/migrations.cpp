#include "runner/logs/migrations.hpp"

#include <algorithm>

namespace kerntime {
namespace {

// A move may begin after its fault has ended, by a few microseconds unless the GPU's copy engine is busy.
constexpr Time kLongestDelay = std::chrono::milliseconds(1);
// Fewer moves without a fault than one in this many may just have been delayed, and would change no verdict.
constexpr std::size_t kLeastPart = 10;

}  // namespace

void MigrationDecoder::add(const wire::Migration& record) {
  static_assert(static_cast<int>(wire::MigrationKind::to_host) == static_cast<int>(MigrationKind::to_host));
  if (record.kind > wire::MigrationKind::to_gpu_for_fault || !in_.wants(Time::min(), in_.time(record.end))) return;
  const bool is_for_fault = record.kind == wire::MigrationKind::to_gpu_for_fault;
  if (is_for_fault) moves_for_faults_.push_back(in_.time(record.start));
  in_.trace.migrations.add({is_for_fault ? MigrationKind::to_gpu : static_cast<MigrationKind>(record.kind),
                            in_.time(record.start), in_.time(std::max(record.start, record.end)), record.amount});
}

void MigrationDecoder::finish() {
  Trace& trace = in_.trace;
  std::ranges::stable_sort(trace.migrations, {}, &Migration::start);
  std::ranges::sort(moves_for_faults_);
  std::size_t without_fault = 0;
  Time explained_until = Time::min();
  auto next = trace.migrations.begin();
  for (const Time move : moves_for_faults_) {
    for (; next != trace.migrations.end() && next->start <= move + kLongestDelay; ++next) {
      if (next->kind == MigrationKind::faults) explained_until = std::max(explained_until, next->end + kLongestDelay);
    }
    without_fault += move > explained_until ? 1 : 0;
  }
  if (without_fault * kLeastPart <= moves_for_faults_.size()) return;
  trace.notices.add({.kind = NoticeKind::migrations_absent,
                     .time = moves_for_faults_.back(),
                     .text = in_.intern("it lost records, as it can on a busy host")});
}

}  // namespace kerntime
