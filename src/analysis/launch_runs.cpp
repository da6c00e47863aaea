#include "analysis/launch_runs.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/semantics.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kShortestRun = 200;
constexpr Time kLongestPause = 1ms;

// CUPTI works inside the launch call, where its cost cannot be timed apart. It has been measured at up to 35% of a
// recorded launch, so only this much of one is laid to the program.
Time without_recording(Time launching) { return launching * 6 / 10; }

struct OpenRun {
  LaunchRun run;
  Time in_cuda{};
  std::vector<Time> durations;
  std::map<SiteId, std::pair<std::size_t, CallId>> sites;  // the count and the first launch of each
};

void close(OpenRun& open, const Timeline& timeline, std::vector<LaunchRun>& runs) {
  if (open.run.kernels == 0) return;
  auto [run, in_cuda, durations, sites] = std::exchange(open, {});
  if (run.kernels < kShortestRun || !timeline.has_gpu_times(run.span)) return;

  const Time aside = timeline.probe_cost().within(run.span) + timeline.start_up().within(run.span);
  const Time length = run.span.length() - aside;
  run.launching -= timeline.start_up().within(run.span);
  run.gpu_busy = timeline.gpu_busy().within(run.span);
  // The GPU also looks idle while it serves another process, so the kernels themselves must be short.
  const Time typical_total = median(durations).value_or(Time(0)) * static_cast<Time::rep>(run.kernels);
  if (std::max(run.gpu_busy, typical_total) >= without_recording(run.launching) || in_cuda < length / 2) return;
  run.lost = length - (run.launching - without_recording(run.launching)) - run.gpu_busy;
  run.usual = std::ranges::max_element(sites, {}, [](const auto& site) { return site.second.first; })->second.second;
  runs.push_back(run);
}

}  // namespace

std::vector<LaunchRun> find_launch_bound_runs(const Trace& trace, const Sites& sites, const Timeline& timeline) {
  std::vector<LaunchRun> runs;
  if (trace.notice(NoticeKind::launch_blocking) != nullptr) return runs;
  Table<Thread, OpenRun> open(trace.threads.size());
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    OpenRun& current = open[call.thread];
    LaunchRun& run = current.run;
    if (is_wait(trace, call) || blocking_of(trace, call) == Blocking::maybe) close(current, timeline, runs);
    if (run.kernels != 0 && call.enter - run.span.end > kLongestPause &&
        call.enter - run.span.end - timeline.probe_cost().within({run.span.end, call.enter}) >
            std::max(kLongestPause, run.span.length())) {
      close(current, timeline, runs);
    }
    if (call.kind == CallKind::launch && is_work(trace, call)) {
      run.span = {run.kernels++ == 0 ? call.enter : run.span.start, call.exit};
      run.first = std::min(run.first, run.last = id);
      run.launching += call.exit - call.enter;
      if (const std::optional<Span> gpu = timeline.on_gpu(id)) current.durations.push_back(gpu->length());
      ++current.sites.try_emplace(sites.site(id), 0, id).first->second.first;
    }
    if (run.kernels != 0 && is_submission(trace, call)) current.in_cuda += call.exit - call.enter;
  }
  for (OpenRun& current : open) close(current, timeline, runs);
  return runs;
}

}  // namespace kerntime
