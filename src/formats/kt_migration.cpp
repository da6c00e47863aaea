#include "formats/kt_migration.hpp"

#include "base/text.hpp"

namespace kerntime::kt {
namespace {

// Version 1 does not list its own columns.
constexpr auto kVersion1 = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"run", " command recorder started_at exit_status signal observed stopped "},
    {"processes", " host executable pid rank "},
    {"texts", " value "},
    {"modules", " path build_id own "},
    {"frames", " language module address function file line inlined next_calls "},
    {"stacks", " frame caller "},
    {"source_lines", " file line text "},
    {"devices", " ordinal name major minor multiprocessors threads_per_multiprocessor driver_version "},
    {"contexts", " device handle "},
    {"streams", " context kind handle "},
    {"events", " handle seen_created "},
    {"graphs", " handle touches_host "},
    {"threads", " tid "},
    {"allocations", " address bytes memory "},
    {"transfers", " to_address to_memory to_allocation from_address from_memory from_allocation bytes "},
    {"shapes", " kernel grid_x grid_y grid_z block_x block_y block_z shared_bytes "},
    {"arguments", " address allocation access "},
    {"launches", " shape first_argument arguments "},
    {"readings", " value_ns clock first_event second_event "},
    {"ranges", " name "},
    {"calls", " kind flags result thread stack name context stream subject enter_ns exit_ns "},
    {"activities", " kind call shape device start_ns end_ns "},
    {"coverage", " aspect from_ns until_ns "},
    {"notices", " kind time_ns count text "},
});

// Version 1 has no opaque calls. It stores as harmless those few that it saw at all.
void from_version_1(Trace& trace) {
  for (Call& call : trace.calls) {
    if (call.kind == CallKind::other &&
        is_any_of(trace.text(call.name), {"cuProfilerStart", "cuProfilerStop", "cuMemGetInfo"})) {
      call.kind = CallKind::opaque;
    }
  }
}

}  // namespace

bool is_in_version_1(std::string_view table, std::string_view column) {
  const auto* found = std::ranges::find(kVersion1, table, [](const auto& each) { return each.first; });
  return found != kVersion1.end() && (column == "process" || has_word(found->second, column));
}

void migrate(Recording& recording, std::uint64_t version) {
  for (Trace& trace : recording.processes) {
    if (version < 2) from_version_1(trace);
  }
}

}  // namespace kerntime::kt
