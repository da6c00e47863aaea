#include "replay/replay.hpp"

#include <algorithm>
#include <atomic>

namespace kerntime::replay {

using measure::kMillisecond;
using measure::kSecond;

void allow(wire::Target& target, double time) { std::atomic_ref(target.overdue_at).store(measure::now() + time); }

Replay::Replay(const wire::ReplayPlan& plan, wire::Target& target, const Launch& launch, std::vector<Region> regions,
               Bench& bench, const sampling::GpuRecords* records)
    : plan_(plan),
      target_(target),
      launch_(launch),
      bench_(bench),
      records_(records),
      snapshot_(bench.stopwatch.rig().gpu(), bench.buffers, std::move(regions), launch.stream()) {
  target.spilled_bytes = snapshot_.spilled_bytes();
}

// Another shape may be much slower and still end, and the driver can take a third of a second to report a crash.
double Replay::limit_for(const measure::LaunchShape& shape) const {
  return shape == launch_.shape() ? 4 * target_.longest + 300 * kMillisecond : 20 * target_.longest + kSecond;
}

std::optional<Digests> Replay::run_once(const measure::LaunchShape& shape) {
  const CUresult result = launch_.try_to_run(shape);
  if (result != CUDA_SUCCESS && shape != launch_.shape()) return std::nullopt;
  sampling::check("the launch", result);
  allow(target_, limit_for(shape));
  CU(cuCtxSynchronize);
  allow(target_, kAmple);
  return snapshot_.digests();
}

measure::Timing Replay::time(const measure::LaunchShape& shape, Chunks changes, const measure::Goal& goal) {
  const sampling::Subject subject{
      .run = [&] { launch_.run(shape); },
      .set_up = [&] { snapshot_.queue_restore(); },
      .stream = launch_.stream(),
      .warm = plan_.warm,
      // Restoring a large output from the host can take far longer than the kernel.
      .before_batch =
          [&](std::size_t samples) {
            allow(target_, 5 * kSecond + static_cast<double>(samples) *
                                             (limit_for(shape) / 4 + 2e4 * static_cast<double>(changes.size())));
          }};
  snapshot_.restore();
  while (true) {
    snapshot_.choose(changes);
    const double threads = measure::room_taken(shape.blocks(), shape.threads_in_block());
    sampling::Method method{
        .usual = {.busy = target_.longest, .span = target_.longest, .kernels = 1, .threads = threads}};
    const measure::Timing timing = bench_.stopwatch.time(subject, goal, records_, method);
    allow(target_, kAmple);

    // A kernel may write somewhere else each time. Later samples then saw changed input, so all are taken again,
    // restoring the whole of each region that it writes.
    const Chunks changed = snapshot_.restore();
    if (std::ranges::includes(changes, changed)) return timing;
    std::vector<bool> written(snapshot_.regions().size());
    for (const Chunks& chunks : {changes, changed}) {
      for (const std::size_t chunk : chunks) written[snapshot_.region_of(chunk)] = true;
    }
    changes.clear();
    for (std::size_t chunk = 0; chunk < snapshot_.saved().size(); ++chunk) {
      if (written[snapshot_.region_of(chunk)]) changes.push_back(chunk);
    }
  }
}

measure::Timing Replay::time_original(const measure::Goal& goal) {
  target_.reason.set("it did not finish while the program was held, so it waits for the host or for other work");
  const Digests after = run_once(launch_.shape()).value();
  target_.reason.set("its replay ended the program");
  require_foreign_memory_unchanged();
  const measure::Timing timing = time(launch_.shape(), differences(snapshot_.saved(), after), goal);
  require_foreign_memory_unchanged();
  return timing;
}

void Replay::require_foreign_memory_unchanged() const {
  if (snapshot_.foreign_memory_changed())
    throw Error("memory that another thread or another GPU may be using changed while it ran");
}

void Replay::inspect(const std::function<void(const Run&)>& with) {
  constexpr double kMostSlowdown = 500;  // a kernel that does nothing but load takes 200 times as long patched
  target_.reason.set("that ended the program, or took too long");
  allow(target_, 30 * kSecond + kMostSlowdown * target_.longest);
  const auto prepare = [&] {
    snapshot_.restore();
    bench_.stopwatch.rig().open(launch_.stream(), plan_.warm);
    CU(cuCtxSynchronize);
  };
  try {
    with({prepare, [&] { launch_.run(launch_.shape()); }});
    snapshot_.restore();
  } catch (const Error& error) {
    snapshot_.restore();  // if this throws too, the process is abandoned
    throw Declined(error.what());
  }
}

}  // namespace kerntime::replay
