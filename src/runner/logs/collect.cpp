#include "runner/logs/collect.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>
#include <utility>

#include "base/names.hpp"
#include "base/sorting.hpp"
#include "runner/logs/background.hpp"
#include "runner/logs/call_decoder.hpp"
#include "runner/logs/excerpts.hpp"
#include "runner/logs/host_link.hpp"
#include "runner/logs/huge_pages.hpp"
#include "runner/logs/migrations.hpp"
#include "runner/logs/sample_decoder.hpp"
#include "runner/logs/unseen.hpp"
#include "trace/copy_times.hpp"
#include "wire/blocks.hpp"
#include "wire/samples.hpp"
#include "wire/window.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;
using wire::Tag;

// In the order of the numbers in their names.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> paths(fs::directory_iterator(folder), {});
  std::ranges::sort(paths, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return paths;
}

void add_notice(Decoding& in, const wire::Notice& record, std::string_view text) {
  Trace& trace = in.trace;
  const auto add = [&](NoticeKind kind) {
    trace.notices.add({kind, in.time(record.time), record.count, in.intern(text)});
  };
  switch (record.kind) {
    case wire::NoticeKind::gpu_records_on: trace.coverage.add({Aspect::gpu_work, in.time(record.time)}); return;
    case wire::NoticeKind::gpu_records_yielded:
      for (Coverage& coverage : trace.coverage) {
        if (coverage.aspect == Aspect::gpu_work) coverage.until = in.time(record.time);
      }
      return add(NoticeKind::gpu_records_yielded);
    case wire::NoticeKind::gpu_records_absent: return add(NoticeKind::gpu_records_absent);
    case wire::NoticeKind::gpu_records_dropped: return add(NoticeKind::gpu_records_dropped);
    case wire::NoticeKind::unwrapped_entry: return add(NoticeKind::unwrapped_entry);
    case wire::NoticeKind::missed_entry: return add(NoticeKind::missed_entry);
    case wire::NoticeKind::unknown_python: return add(NoticeKind::unknown_python);
    case wire::NoticeKind::launches_from_gpu: return add(NoticeKind::launches_from_gpu);
    case wire::NoticeKind::migrations_absent: return add(NoticeKind::migrations_absent);
    case wire::NoticeKind::debug_kernel: trace.debug_kernels.add({in.intern(demangle(std::string(text)))}); return;
  }
}

// Everything in the process log but its activities, which can be joined only once the calls are known.
void decode_facts(Decoding& in, LogReader&& log, SourcesThatRan& sources, std::vector<wire::Device>& devices) {
  Trace& trace = in.trace;
  MigrationDecoder migrations(in);
  Coverage calls = in.block.value_or(Coverage{Aspect::calls});
  const auto edge = [&](std::int64_t time) { return time == wire::kNever ? Time::max() : in.time(time); };
  for (Tag tag = log.next(); tag != Tag::end; tag = log.next()) {
    sources.read(tag, log);
    if (tag == Tag::module) in.stacks.add_module(log.as<wire::Module>(), log.text<wire::Module>());
    if (tag == Tag::notice) add_notice(in, log.as<wire::Notice>(), log.text<wire::Notice>());
    if (tag == Tag::mine) trace.mine = log.text<wire::Mine>();
    if (tag == Tag::job) trace.job_size = log.as<wire::Job>().size;
    if (tag == Tag::migration) migrations.add(log.as<wire::Migration>());
    if (tag == Tag::window)
      calls = {Aspect::calls, edge(log.as<wire::Window>().opens), edge(log.as<wire::Window>().closes)};
    if (tag == Tag::process) {
      const auto& record = log.as<wire::Process>();
      trace.pid = record.pid;
      trace.executable = log.text<wire::Process>();
      if (record.rank >= 0) trace.rank = record.rank;
      if (record.watches_memory) trace.coverage.add({Aspect::host_accesses});
      if (record.reads_python) trace.coverage.add({Aspect::clock_reads});
    }
    if (tag == Tag::device) {
      const auto& record = log.as<wire::Device>();
      const DeviceId id = in.handles.device(record.ordinal);
      devices.push_back(record);
      trace.devices[id] = {
          record.ordinal,         in.intern(log.text<wire::Device>()), record.major,         record.minor,
          record.multiprocessors, record.threads_per_multiprocessor,   record.driver_version};
    }
  }
  trace.coverage.add(calls);
  migrations.finish();
}

// Finds the call that a GPU record belongs to.
class Correlator {
 public:
  explicit Correlator(std::vector<std::pair<std::uint32_t, CallId>>& calls) : calls_(calls), taken_(calls.size()) {
    sort_runs(calls, std::less());
  }

  CallId find(std::uint32_t correlation) {
    const auto holds = [&](std::size_t at) { return at < calls_.size() && calls_[at].first == correlation; };
    if (holds(at_ + 1) && !holds(at_)) {
      ++at_;  // the usual case
    } else {
      at_ = static_cast<std::size_t>(std::ranges::lower_bound(calls_, std::pair(correlation, CallId(0))) -
                                     calls_.begin());
    }
    if (!holds(at_)) return {};
    while (taken_[at_] && holds(at_ + 1)) ++at_;  // one runtime call can make several driver calls under one id
    taken_[at_] = true;
    return calls_[at_].second;
  }

 private:
  const std::vector<std::pair<std::uint32_t, CallId>>& calls_;
  std::vector<bool> taken_;
  std::size_t at_ = 0;
};

// A kernel that may start early mostly waits for the one before it, and that time would be counted for both.
class LastKernels {
 public:
  void start_after_it(const wire::Activity& record, Activity& kernel) {
    Span& last = spans_[record.device * 65536U + record.stream];
    const Span own{kernel.start, kernel.end};
    if (last.start <= own.start && own.start < last.end && last.end <= own.end) kernel.start = last.end;
    if (own.end > last.end) last = own;
  }

 private:
  struct Span {
    Time start = Time::min(), end = Time::min();
  };
  std::unordered_map<std::uint32_t, Span> spans_;
};

void decode_activities(Decoding& in, LogReader&& log) {
  static_assert(static_cast<int>(wire::ActivityKind::whole_graph) == static_cast<int>(ActivityKind::whole_graph));
  Table<Activity>& activities = in.trace.activities;
  Table<Activity> host_side = std::exchange(activities, {});
  reserve_in_huge_pages(activities, log.file_size() / sizeof(wire::Activity) + host_side.size());
  Correlator correlator(in.correlations);
  std::unordered_map<std::uint32_t, TextId> names;
  LastKernels last_in_stream;
  const Time window_end = in.trace.window() != nullptr ? in.trace.window()->until : Time::max();

  for (Tag tag = log.next(); tag != Tag::end; tag = log.next()) {
    if (tag == Tag::name) names[log.as<wire::Name>().id] = in.intern(demangle(std::string(log.text<wire::Name>())));
    if (tag != Tag::activity || log.as<wire::Activity>().kind > wire::ActivityKind::whole_graph) continue;
    const auto& record = log.as<wire::Activity>();
    Activity activity{
        .kind = static_cast<ActivityKind>(record.kind), .start = in.time(record.start), .end = in.time(record.end)};
    activity.end = std::max(activity.end, activity.start);
    if (!in.wants(Time::min(), activity.end)) continue;
    if (activity.on_gpu()) {
      activity.call = correlator.find(record.correlation);
      activity.device = in.handles.device(record.device);
    }
    if (!activity.call && activity.start > window_end) continue;
    if (activity.kind == ActivityKind::kernel) {
      activity.shape = in.launches.shape({names[record.name], record.grid, record.block, record.shared_bytes});
      last_in_stream.start_after_it(record, activity);
    }
    (activity.on_gpu() ? activities : host_side).add(activity);
  }

  // The GPU's records come nearly in order, and the few others are merged in.
  const auto by_start = [](const Activity& a, const Activity& b) { return a.start < b.start; };
  sort_runs(activities, by_start);
  std::ranges::stable_sort(host_side, by_start);
  std::ranges::inplace_merge(activities, activities.insert(activities.end(), host_side.begin(), host_side.end()),
                             by_start);
}

bool uses_cuda(const Trace& trace) { return std::ranges::any_of(trace.calls, &Call::is_from_cuda); }

bool only_starts_cuda(const Trace& trace) {
  return std::ranges::all_of(trace.calls, [](const Call& call) {
    return !call.is_from_cuda() || (call.kind <= CallKind::start_up && call.result == kSuccess);
  });
}

// Launchers and compilers' workers ask whether there is a GPU, and never use it. A rank is kept even so.
void drop_onlookers(std::vector<Trace>& processes) {
  std::set<std::optional<std::int32_t>> working;
  for (const Trace& trace : processes) {
    if (!only_starts_cuda(trace)) working.insert({trace.rank, std::nullopt});
  }
  std::erase_if(processes, [&](const Trace& trace) { return working.contains(trace.rank) && only_starts_cuda(trace); });
}

// Waking an idle GPU can take a second, and the link does not set the pace of small copies.
void add_link_rates(Decoding& in, std::span<const wire::Device> devices) {
  const bool uses_link = std::ranges::any_of(in.trace.transfers, [](const Transfer& copy) {
    return copy.is_large() && is_on_host(copy.to.memory) != is_on_host(copy.from.memory);
  });
  if (!uses_link) return;
  for (const wire::Device& device : devices)
    in.trace.devices[in.handles.device(device.ordinal)].link_rate = link_rate_of(device);
}

void decode_process(const fs::path& folder, Decoding& in, SourcesThatRan& sources) {
  Trace& trace = in.trace;
  std::vector<wire::Device> devices;
  decode_facts(in, LogReader(folder / wire::kProcessLog), sources, devices);
  std::deque<LogReader> thread_logs;
  for (const fs::path& path : entries_of(folder)) {
    if (path.filename().native().starts_with(wire::kThreadLogPrefix)) thread_logs.emplace_back(path);
  }
  decode_calls(in, thread_logs);
  decode_activities(in, LogReader(folder / wire::kProcessLog));
  if (!uses_cuda(trace)) return;
  mend_copy_times(trace);
  add_link_rates(in, devices);
  decode_samples(in, LogReader(folder / wire::kSampleLog));
  adopt_installed_program(trace);
  add_excerpts(trace, in.intern, sources);
  in.stacks.add_next_calls();
  in.stacks.find_cycle_reads();

  const TextId executable = in.intern(trace.executable);
  if (!trace.covers(Aspect::clock_reads) && std::ranges::any_of(trace.modules, [&](const Module& module) {
        return module.own && module.path == executable;
      })) {
    trace.coverage.add({Aspect::clock_reads});
  }
}

// A file that has been replaced or removed no longer shows which of its clock reads make a timer.
void add_changed_modules(const Trace& trace, Recording& recording) {
  for (const Notice& notice : trace.notices) {
    const auto reads_clock_there = [&](const Call& call) {
      if (call.kind != CallKind::clock_read || !call.stack) return false;
      const ModuleId module = trace.frames[trace.stacks[call.stack].frame].module;
      return module && trace.modules[module].path == notice.text;
    };
    if (notice.kind == NoticeKind::module_changed && std::ranges::any_of(trace.calls, reads_clock_there))
      recording.gaps.push_back({GapKind::changed_source, std::string(trace.text(notice.text))});
  }
}

void add_logged_process(const fs::path& folder, Time start, ElfFiles& files, Recording& recording,
                        const std::optional<Coverage>& block = {}) {
  unsetenv("DEBUGINFOD_URLS");  // or libdw would ask the network about the user's programs
  Trace trace{.host = host_name()};
  try {
    SourcesThatRan sources;
    Decoding in(trace, files, start);
    in.block = block;
    decode_process(folder, in, sources);
    if (!uses_cuda(trace)) return;
    for (const std::string& file : sources.changed()) recording.gaps.push_back({GapKind::changed_source, file});
    add_changed_modules(trace, recording);
    recording.processes.push_back(std::move(trace));
  } catch (const DamagedLog&) {
    recording.gaps.push_back({GapKind::damaged_log, trace.executable});
  }
}

std::string why_stopped(int error) {
  if (error == wire::kLogLimitReached) return "a process reached the limit of --max-size";
  if (error == wire::kDiskNearlyFull) return "No space left for logs, which leave the last of a disk to the program";
  return std::strerror(error);
}

// A process's folder is named "START.PID".
void note_if_child(const fs::path& folder, const fs::path& of_block, Time from, Recording& recording) {
  if (Time(std::strtoll(folder.filename().c_str(), nullptr, 10)) <= std::max(from, Time(0))) return;
  const std::string extension = of_block.extension();
  const auto is_blocks = [&](std::int32_t pid) { return extension == "." + std::to_string(pid); };
  LogReader log(folder / wire::kProcessLog);
  std::string program;
  for (Tag tag = log.next(); tag != Tag::end; tag = log.next()) {
    if (tag == Tag::process) program = log.text<wire::Process>();
    if (tag != wire::Ancestors::kTag) continue;
    const auto is_known = [&](const Gap& gap) { return gap.text == program; };
    if (std::ranges::any_of(log.as<wire::Ancestors>().pids, is_blocks) &&
        std::ranges::none_of(recording.gaps, is_known))
      recording.gaps.push_back({GapKind::child_of_block, program});
    return;
  }
}

void note_if_stopped(const std::string& marker, Recording& recording) {
  if (!marker.starts_with(wire::kStoppedMarkerPrefix)) return;
  const std::string code = marker.substr(std::strlen(wire::kStoppedMarkerPrefix));
  recording.stopped = why_stopped(static_cast<int>(std::strtol(code.c_str(), nullptr, 10)));
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

void collect(const fs::path& folder, Time start, Recording& recording) {
  recording.observed = exists(folder / wire::kLoadedMarker);
  ElfFiles files;
  for (const fs::path& path : entries_of(folder)) {
    const std::string name = path.filename();
    note_if_stopped(name, recording);
    if (name.starts_with(kBackgroundPrefix)) {
      recording.gaps.push_back({GapKind::background_process, name.substr(std::strlen(kBackgroundPrefix))});
    } else if (is_directory(symlink_status(path)) && name != wire::kBeaconFolder) {
      add_logged_process(path, start, files, recording);
    }
  }
  drop_onlookers(recording.processes);
  add_unseen_gaps(folder, recording);
  const auto as_pair = [](const Gap& gap) { return std::tie(gap.kind, gap.text); };
  std::ranges::sort(recording.gaps, {}, as_pair);
  const auto is_same = [&](const Gap& a, const Gap& b) { return as_pair(a) == as_pair(b); };
  recording.gaps.erase(std::unique(recording.gaps.begin(), recording.gaps.end(), is_same), recording.gaps.end());
  std::ranges::stable_sort(recording.processes, {}, &Trace::rank);
}

void collect_block(const fs::path& process, Time start, Time from, Time until, ElfFiles& files, Recording& recording) {
  recording.observed = true;
  for (const fs::path& path : entries_of(process.parent_path())) {
    note_if_stopped(path.filename(), recording);
    note_if_child(path, process, from, recording);
  }
  add_logged_process(process, start, files, recording, Coverage{Aspect::calls, from - start, until - start});
}

}  // namespace kerntime
