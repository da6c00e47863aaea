#include "formats/nsys/reader.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "formats/nsys/chains.hpp"
#include "formats/nsys/tables.hpp"
#include "formats/profile/entry_points.hpp"
#include "formats/profile/profile.hpp"

namespace kerntime {
namespace {

using Row = nsys::Tables::Row;

constexpr unsigned kIdBits = 24;  // a global id is a machine, a pid and a tid
constexpr std::int64_t kIdMask = (1 << kIdBits) - 1;

std::int64_t number(Row& row, int column) { return row.integer(column).value_or(0); }

// Nsight Systems' numbering, which is not CUPTI's.
Memory memory_of(std::optional<std::int64_t> kind) {
  constexpr std::array kKinds = {Memory::pageable, Memory::pinned, Memory::device, Memory::device,
                                 Memory::managed,  Memory::device, Memory::managed};
  return kind >= 0 && kind < std::ssize(kKinds) ? kKinds.at(static_cast<std::size_t>(*kind)) : Memory::unknown;
}

class Reader {
 public:
  Reader(const std::filesystem::path& path, Source& source) : source_(source), tables_(path, source) {}

  void read(Recording& recording) {
    read_calls();
    read_work();
    read_page_faults();
    read_targets();
    read_ranges_and_overhead();
    read_streams();
    read_devices();
    tables_.each_row("PROCESSES", {"globalPid", "name"}, [&](Row& row) {
      if (Profile* profile = known_process(number(row, 0))) profile->trace.executable = row.text(1);
    });
    for (auto& [id, profile] : profiles_) {
      if (source_.cut_short) profile.trace.imported->flaw = Flaw::partial_tables;
      if (uses_mpi_) profile.trace.modules.add({.path = profile.intern("libmpi")});
      add_process(profile, recording);
    }
  }

 private:
  Profile& process(std::int64_t global_id) {
    const auto [entry, added] = profiles_.try_emplace(global_id >> kIdBits, Profiler::nsight_systems);
    if (added) entry->second.trace.pid = static_cast<std::int32_t>(entry->first & kIdMask);
    return entry->second;
  }

  Profile* known_process(std::int64_t global_id) {
    const auto found = profiles_.find(global_id >> kIdBits);
    return found != profiles_.end() ? &found->second : nullptr;
  }

  // From the first two columns.
  std::optional<std::pair<Time, Time>> span_of(Row& row) {
    constexpr std::int64_t kLatest = Profile::kLatest.count(), kLongest = Profile::kLongest.count();
    const std::optional<std::int64_t> start = row.integer(0);
    const std::optional<std::int64_t> end = row.integer(1);
    if (start >= -kLatest && start <= kLatest && end && end <= *start + kLongest) {
      return std::pair(Time(*start), Time(std::max(*start, *end)));
    }
    ++source_.skipped;
    return std::nullopt;
  }

  void read_calls() {
    constexpr std::int64_t kBacktrace = 67;  // a second row for a call, which holds its chain
    nsys::Chains chains(tables_);
    std::map<std::pair<Profile*, std::int64_t>, StackId> chain_of;
    tables_.each_row(
        "CUPTI_ACTIVITY_KIND_RUNTIME",
        {"start", "end", "globalTid", "correlationId", "nameId", "returnValue", "callchainId", "eventClass"},
        [&](Row& row) {
          Profile& profile = process(number(row, 2));
          const std::string& name = tables_.string(row.integer(4));
          if (const std::optional<std::int64_t> id = row.integer(6)) {
            chain_of[{&profile, number(row, 3)}] = chains.stack(*id, entry_point_named(name).name, profile);
          }
          const auto span = row.integer(7) != kBacktrace ? span_of(row) : std::nullopt;
          if (!span) return;
          profile.calls.push_back({.start = span->first,
                                   .end = span->second,
                                   .correlation = number(row, 3),
                                   .name = profile.intern(name),
                                   .thread = profile.thread(0, number(row, 2) & kIdMask),
                                   .result = static_cast<std::int32_t>(row.integer(5).value_or(-1))});
        });
    for (auto& [id, profile] : profiles_) {
      for (Profile::ApiCall& call : profile.calls) {
        if (const auto found = chain_of.find({&profile, call.correlation}); found != chain_of.end()) {
          call.chain = found->second;
        }
      }
    }
  }

  // Every table of work starts with the same columns. `describe` reads the rest.
  template <class Describe, class... Columns>
  void read_work(const char* table, ActivityKind kind, Describe describe, Columns... columns) {
    tables_.each_row(table,
                     {"start", "end", "globalPid", "correlationId", "deviceId", "contextId", "streamId", columns...},
                     [&](Row& row) {
                       const auto span = span_of(row);
                       if (!span) return;
                       Profile& profile = process(number(row, 2));
                       const ContextId context = profile.context(number(row, 4), number(row, 5));
                       profile.work.push_back({.start = span->first,
                                               .end = span->second,
                                               .correlation = number(row, 3),
                                               .stream = profile.stream(context, number(row, 6)),
                                               .kind = kind});
                       describe(row, profile, profile.work.back());
                     });
  }

  void read_work() {
    const auto kernel = [&](Row& row, Profile& profile, Profile::Work& work) {
      const auto size = [&](int column) { return static_cast<std::uint32_t>(number(row, column)); };
      work.shape = profile.shape({profile.intern(tables_.string(row.integer(7) ? row.integer(7) : row.integer(8))),
                                  {size(9), size(10), size(11)},
                                  {size(12), size(13), size(14)},
                                  size(15)});
    };
    const auto transfer = [](Row& row, Profile& profile, Profile::Work& work) {
      work.transfer = profile.trace.transfers.add({.to = {.memory = memory_of(row.integer(8))},
                                                   .from = {.memory = memory_of(row.integer(9))},
                                                   .bytes = static_cast<std::uint64_t>(number(row, 7))});
    };
    const auto copy = [&](Row& row, Profile& profile, Profile::Work& work) {
      constexpr std::int64_t kManagedToGpu = 11, kManagedToHost = 12;
      transfer(row, profile, work);
      if (row.integer(10) != kManagedToGpu && row.integer(10) != kManagedToHost) return;
      profile.trace.migrations.add({row.integer(10) == kManagedToGpu ? MigrationKind::to_gpu : MigrationKind::to_host,
                                    work.start, work.end, profile.trace.transfers[work.transfer].bytes});
    };
    read_work("CUPTI_ACTIVITY_KIND_KERNEL", ActivityKind::kernel, kernel, "demangledName", "shortName", "gridX",
              "gridY", "gridZ", "blockX", "blockY", "blockZ", "dynamicSharedMemory");
    read_work("CUPTI_ACTIVITY_KIND_MEMCPY", ActivityKind::copy, copy, "bytes", "dstKind", "srcKind", "copyKind");
    read_work("CUPTI_ACTIVITY_KIND_MEMSET", ActivityKind::memset, transfer, "bytes", "memKind", "srcKind");
    // By default a graph is one row, with nothing about its kernels.
    read_work("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", ActivityKind::whole_graph, [](Row&, Profile&, Profile::Work&) {});
  }

  void read_page_faults() {
    tables_.each_row("CUDA_UM_GPU_PAGE_FAULT_EVENTS", {"start", "end", "globalPid", "numberOfPageFaults"},
                     [&](Row& row) {
                       Profile* profile = known_process(number(row, 2));
                       const auto span = profile != nullptr ? span_of(row) : std::nullopt;
                       const auto count = static_cast<std::uint64_t>(number(row, 3));
                       if (span)
                         profile->trace.migrations.add({MigrationKind::faults, span->first, span->second, count});
                     });
  }

  // An event's id may be used again, but a wait is always for its latest record.
  void read_targets() {
    for (const char* table : {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", "CUPTI_ACTIVITY_KIND_CUDA_EVENT"}) {
      tables_.each_row(
          table, {"globalPid", "correlationId", "deviceId", "contextId", "streamId", "eventId"}, [&](Row& row) {
            Profile& profile = process(number(row, 0));
            const ContextId context = profile.context(number(row, 2), number(row, 3));
            const std::int64_t stream = row.integer(4).value_or(Profile::kNoHandle);
            profile.targets.push_back({number(row, 1), context,
                                       stream != Profile::kNoHandle ? profile.stream(context, stream) : StreamId(),
                                       row.integer(5).value_or(Profile::kNoHandle)});
          });
    }
  }

  void read_ranges_and_overhead() {
    constexpr std::int64_t kPushAndPop = 59, kStartAndEnd = 60, kDomain = 75;
    uses_mpi_ =
        tables_.has("MPI_START_WAIT_EVENTS") || tables_.has("MPI_P2P_EVENTS") || tables_.has("MPI_COLLECTIVES_EVENTS");
    std::set<std::pair<const Profile*, std::int64_t>> of_libraries;  // the domains that the probe passes over too
    tables_.each_row("NVTX_EVENTS", {"eventType", "text", "globalTid", "domainId"}, [&](Row& row) {
      if (row.integer(0) != kDomain) return;
      uses_mpi_ |= row.text(1) == "MPI";
      if (row.text(1) == "CCCL") of_libraries.emplace(known_process(number(row, 2)), number(row, 3));
    });
    tables_.each_row(
        "NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId", "domainId"}, [&](Row& row) {
          Profile* profile = known_process(number(row, 2));
          const bool is_range = (row.integer(3) == kPushAndPop || row.integer(3) == kStartAndEnd) && row.integer(1) &&
                                !of_libraries.contains({profile, number(row, 6)});
          const auto span = profile != nullptr && is_range ? span_of(row) : std::nullopt;
          if (!span) return;
          profile->add_range(row.text(4).empty() ? std::string_view(tables_.string(row.integer(5))) : row.text(4),
                             profile->thread(0, number(row, 2) & kIdMask), span->first, span->second);
        });
    for (const char* table : {"CUPTI_ACTIVITY_KIND_OVERHEAD", "PROFILER_OVERHEAD"}) {
      tables_.each_row(table, {"start", "end", "globalTid", "nameId"}, [&](Row& row) {
        Profile* profile = known_process(number(row, 2));
        const auto span = profile != nullptr && row.integer(1) ? span_of(row) : std::nullopt;
        if (span) profile->add_overhead(tables_.string(row.integer(3)), span->first, span->second);
      });
    }
  }

  void read_streams() {
    std::map<std::pair<std::int64_t, std::uint64_t>, StreamKind> kinds;  // by pid and id
    const auto key = [](Row& row) { return std::pair(number(row, 0), static_cast<std::uint64_t>(number(row, 1))); };
    tables_.each_row("TARGET_INFO_CUDA_STREAM", {"processId", "streamId", "flag"}, [&](Row& row) {
      if (row.integer(2) == 1) kinds[key(row)] = StreamKind::blocking;
      if (row.integer(2) == 3) kinds[key(row)] = StreamKind::legacy;
    });
    const auto legacy = [&](Row& row) { kinds[key(row)] = StreamKind::legacy; };
    tables_.each_row("TARGET_INFO_CUDA_NULL_STREAM", {"processId", "streamId"}, legacy);
    tables_.each_row("TARGET_INFO_CUDA_CONTEXT_INFO", {"processId", "nullStreamId"}, legacy);
    for (auto& [id, profile] : profiles_) {
      for (Stream& stream : profile.trace.streams) {
        if (const auto kind = kinds.find({profile.trace.pid, stream.handle}); kind != kinds.end())
          stream.kind = kind->second;
      }
    }
  }

  void read_devices() {
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> gpu_of;  // by pid and CUDA's ordinal
    tables_.each_row("TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, [&](Row& row) {
      gpu_of[{number(row, 0), number(row, 1)}] = number(row, 2);
    });
    tables_.each_row(
        "TARGET_INFO_GPU", {"id", "name", "computeMajor", "computeMinor", "smCount", "maxWarpsPerSm"}, [&](Row& row) {
          const auto small = [&](int column) { return static_cast<std::int16_t>(number(row, column)); };
          for (auto& [id, profile] : profiles_) {
            for (Device& device : profile.trace.devices) {
              const auto gpu = gpu_of.find({profile.trace.pid, device.ordinal});
              if (number(row, 0) != (gpu != gpu_of.end() ? gpu->second : device.ordinal)) continue;
              device = {device.ordinal, profile.intern(row.text(1)), small(2), small(3), small(4), small(5) * 32};
            }
          }
        });
  }

  Source& source_;
  nsys::Tables tables_;
  std::map<std::int64_t, Profile> profiles_;
  bool uses_mpi_ = false;
};

}  // namespace

Recording read_nsys(const std::filesystem::path& path) {
  Recording recording{.source = Source()};
  Reader(path, *recording.source).read(recording);
  return recording;
}

}  // namespace kerntime
