#include "probe/activity_log.hpp"

#include <functional>
#include <optional>

#include "probe/fixed_map.hpp"
#include "probe/process.hpp"
#include "probe/window.hpp"

namespace kerntime::probe {
namespace {

using wire::ActivityKind;

// Guarded by the process log's lock.
constinit FixedMap<std::uint32_t, 8192> name_ids{};
constinit std::uint32_t last_name_id = 0;

std::uint32_t name_id(const ProcessLog& log, std::string_view name) {
  const std::uint64_t key = std::hash<std::string_view>{}(name) | 1U;
  if (const std::uint32_t* id = name_ids.find(key)) return *id;
  log->append_text(wire::Name{.id = ++last_name_id}, name);
  return name_ids.insert(key) = last_name_id;
}

template <class Record>
wire::Activity work(ActivityKind kind, const CUpti_Activity* any) {
  const auto& record = *reinterpret_cast<const Record*>(any);
  return {.kind = kind,
          .start = static_cast<std::int64_t>(record.start),
          .end = static_cast<std::int64_t>(record.end),
          .device = static_cast<std::uint16_t>(record.deviceId),
          .stream = static_cast<std::uint16_t>(record.streamId),
          .correlation = record.correlationId};
}

wire::Activity kernel(const ProcessLog& log, const CUpti_Activity* any) {
  const auto& record = *reinterpret_cast<const KernelRecord*>(any);
  const auto dimensions = [](auto... sizes) { return std::array{static_cast<std::uint32_t>(sizes)...}; };
  wire::Activity activity = work<KernelRecord>(ActivityKind::kernel, any);
  activity.name = name_id(log, record.name != nullptr ? record.name : "");
  activity.shared_bytes = static_cast<std::uint32_t>(record.dynamicSharedMemory);
  activity.grid = dimensions(record.gridX, record.gridY, record.gridZ);
  activity.block = dimensions(record.blockX, record.blockY, record.blockZ);
  return activity;
}

std::optional<wire::Activity> overhead(const CUpti_Activity* any) {
  const auto& record = *reinterpret_cast<const OverheadRecord*>(any);
  wire::Activity activity{.start = static_cast<std::int64_t>(record.start),
                          .end = static_cast<std::int64_t>(record.end)};
  switch (static_cast<unsigned>(record.overheadKind)) {  // by number, since older headers lack the later names
    case 1U:                                             // compiling PTX
    case 4U << 16U:                                      // loading a module
    case 5U << 16U: activity.kind = ActivityKind::loading; return activity;     // loading a function
    case 2U << 16U:                                                             // instrumenting code
    case 3U << 16U:                                                             // CUPTI's resources
    case 7U << 16U: activity.kind = ActivityKind::probe_cost; return activity;  // asking for a buffer
    default: return std::nullopt;
  }
}

void log_migration(const ProcessLog& log, const CUpti_Activity* any, std::int64_t clock_offset) {
  const auto& record = *reinterpret_cast<const MigrationRecord*>(any);
  wire::Migration migration{.start = static_cast<std::int64_t>(record.start) + clock_offset,
                            .end = static_cast<std::int64_t>(record.end) + clock_offset,
                            .amount = record.value};
  switch (record.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT: migration.kind = wire::MigrationKind::faults; break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      migration.kind = record.flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_COHERENCE
                           ? wire::MigrationKind::to_gpu_for_fault
                           : wire::MigrationKind::to_gpu;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      migration.kind = wire::MigrationKind::to_host;
      break;
    default: return;
  }
  if (record.start != 0 && record.end >= record.start && window::is_near(migration.start, migration.end))
    log->append(migration);
}

std::optional<wire::Activity> convert(const ProcessLog& log, const CUpti_Activity* record) {
  switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return kernel(log, record);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return work<CopyRecord>(ActivityKind::copy, record);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return work<PeerCopyRecord>(ActivityKind::copy, record);
    case CUPTI_ACTIVITY_KIND_MEMSET: return work<MemsetRecord>(ActivityKind::memset, record);
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: return work<GraphRecord>(ActivityKind::whole_graph, record);
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return overhead(record);
    default: return std::nullopt;
  }
}

}  // namespace

void log_activities(const Cupti& cupti, std::uint8_t* buffer, std::size_t bytes, std::int64_t clock_offset) {
  const ProcessLog log;
  CUpti_Activity* record = nullptr;
  while (cupti.next_record(buffer, bytes, &record) == CUPTI_SUCCESS) {
    if (record->kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) log_migration(log, record, clock_offset);
    std::optional<wire::Activity> activity = convert(log, record);
    if (!activity || activity->start == 0 || activity->end < activity->start) continue;  // it had not finished
    activity->start += clock_offset;
    activity->end += clock_offset;
    if (window::is_near(activity->start, activity->end)) log->append(*activity);
  }
}

}  // namespace kerntime::probe
