#include "analysis/launch_runs.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kShortestRun = 200, kShortestRepeatedRun = 20;
constexpr Time kLongestPause = 1ms;

// A GPU that would be busier than this without the recorder is close to setting the pace itself. The margin covers the
// error of the recorder's cost, which is a model's.
constexpr double kBusiestGpu = 0.8;

// A plain copy of a flag or a count: the host waits for every one, but the data takes no time.
bool is_round_trip(const Trace& trace, const Sites& sites, CallId id) {
  constexpr std::uint64_t kLargest = 4096;
  const Call& call = trace.calls[id];
  return call.kind == CallKind::copy && !call.has(CallFlag::async) && !call.has(CallFlag::strided) &&
         sites.origin(id).direct && trace.transfers[call.about<Transfer>()].bytes <= kLargest;
}

// Such a loop may need its copies, so only a long one that leaves the GPU mostly idle counts.
bool is_bound_despite_round_trips(const LaunchRun& run, Time length) {
  return run.kernels >= 5 * kShortestRun && run.kernels >= 2 * run.round_trips && run.gpu_busy * 4 < length;
}

struct OpenRun {
  LaunchRun run;
  Time in_cuda{}, recording{};
  std::size_t queued = 0;  // kernels that started long after their launch
  std::vector<Time> durations;
  std::map<SiteId, std::pair<std::size_t, CallId>> sites;  // the count and the first launch of each
};

void close(OpenRun& open, const Timeline& timeline, std::vector<LaunchRun>& runs) {
  if (open.run.kernels == 0) return;
  auto [run, in_cuda, recording, queued, durations, sites] = std::exchange(open, {});
  if (run.kernels < kShortestRepeatedRun || !timeline.has_gpu_times(run.span)) return;
  if (queued * 2 > run.kernels) return;  // the host is ahead, and the GPU is waiting for something else

  const Time aside = timeline.probe_cost().within(run.span) + timeline.start_up().within(run.span);
  const Time length = run.span.length() - aside;
  run.launching -= timeline.start_up().within(run.span);
  run.gpu_busy = timeline.gpu_busy().within(run.span);
  // The GPU also looks idle while it serves another process, so the kernels themselves must be short.
  const Time typical_total = median(durations).value_or(Time(0)) * static_cast<Time::rep>(run.kernels);
  if (std::max(run.gpu_busy, typical_total) >= (run.launching - recording) * kBusiestGpu || in_cuda < length / 2)
    return;
  if (run.round_trips != 0 && !is_bound_despite_round_trips(run, length)) return;
  run.lost = length - recording - run.gpu_busy;
  run.usual = std::ranges::max_element(sites, {}, [](const auto& site) { return site.second.first; })->second.second;
  runs.push_back(run);
}

std::vector<LaunchRun> find_runs(const Program& program, const Timeline& timeline, const RecorderCost& cost,
                                 bool with_round_trips) {
  const Trace& trace = program.trace;
  const Sites& sites = program.sites;
  std::vector<LaunchRun> runs;
  Table<Thread, OpenRun> open(trace.threads.size());
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    OpenRun& current = open[call.thread];
    LaunchRun& run = current.run;
    if (with_round_trips && is_round_trip(trace, sites, id)) {
      if (run.kernels != 0 && run.round_trips++ == 0) run.round_trip = id;
    } else if (is_wait(trace, call) || blocking_of(trace, call) == Blocking::maybe) {
      close(current, timeline, runs);
    }
    const Time length = call.exit - call.enter + trace.prepared(id);
    if (run.kernels != 0 && call.enter - run.span.end > kLongestPause &&
        call.enter - run.span.end - timeline.probe_cost().within({run.span.end, call.enter}) >
            std::max(kLongestPause, run.span.length())) {
      close(current, timeline, runs);
    }
    if (call.kind == CallKind::launch && is_work(trace, call)) {
      run.span = {run.kernels++ == 0 ? call.enter : run.span.start, call.exit};
      run.first = std::min(run.first, run.last = id);
      run.launching += length;
      current.recording += cost.in_launching(id);
      if (const std::optional<Span> gpu = timeline.on_gpu(id)) {
        current.durations.push_back(gpu->length());
        current.queued += gpu->start - call.exit > kLongestPause ? 1 : 0;
      }
      ++current.sites.try_emplace(sites.site(id), 0, id).first->second.first;
    }
    if (run.kernels != 0 && is_submission(trace, call)) current.in_cuda += length;
  }
  for (OpenRun& current : open) close(current, timeline, runs);
  return runs;
}

// A short run counts where the runs of its line are many, or where it is most of a timer.
void drop_rare_short_runs(const Program& program, std::span<const Timer> timers, std::vector<LaunchRun>& runs) {
  std::map<SiteId, std::size_t> kernels;
  for (const LaunchRun& run : runs) kernels[program.sites.site(run.usual)] += run.kernels;
  std::map<CallId, std::uint32_t> timed;  // the fewest kernels of a timer that ends with this one
  for (const Timer& timer : timers) {
    std::uint32_t& fewest = timed.try_emplace(timer.last_kernel, timer.kernels).first->second;
    fewest = std::min(fewest, timer.kernels);
  }
  std::erase_if(runs, [&](const LaunchRun& run) {
    const auto timer = timed.find(run.last);
    const bool is_timed =
        timer != timed.end() && timer->second < 2 * run.kernels && program.sites.origin(run.usual).direct;
    return kernels[program.sites.site(run.usual)] < kShortestRun && !is_timed;
  });
}

}  // namespace

std::vector<LaunchRun> find_launch_bound_runs(const Program& program, const Timeline& timeline,
                                              const RecorderCost& cost, std::span<const Timer> timers) {
  const Trace& trace = program.trace;
  if (trace.notice(NoticeKind::launch_blocking) != nullptr) return {};
  std::vector<LaunchRun> runs = find_runs(program, timeline, cost, false);
  if (!runs.empty()) drop_rare_short_runs(program, timers, runs);
  std::size_t round_trips = 0;
  for (const CallId id : ids(trace.calls)) round_trips += is_round_trip(trace, program.sites, id) ? 1 : 0;
  if (round_trips == 0) return runs;
  const auto unbroken = std::ssize(runs);
  for (const LaunchRun& loop : find_runs(program, timeline, cost, true)) {
    const auto is_inside = [&](const LaunchRun& run) { return loop.first <= run.first && run.last <= loop.last; };
    if (std::none_of(runs.begin(), runs.begin() + unbroken, is_inside)) runs.push_back(loop);
  }
  return runs;
}

}  // namespace kerntime
