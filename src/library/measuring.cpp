#include <algorithm>
#include <map>
#include <mutex>

#include "kerntime/kerntime.hpp"
#include "measure/comparison.hpp"
#include "measure/statistics.hpp"
#include "report/timing_words.hpp"
#include "sampling/stopwatch.hpp"

namespace kerntime {  // NOLINT(modernize-concat-nested-namespaces): clang-format 14 rejects the joined form
inline namespace v1 {
namespace {

using measure::Timing;
using sampling::Buffer;

struct Context {
  sampling::Stopwatch stopwatch;
  double ceiling = 0;
};

// The runtime makes its context current at its first call. Before that, it would choose the first GPU's.
void require_context() {
  CU(cuInit, 0);
  CUcontext context = nullptr;
  CU(cuCtxGetCurrent, &context);
  if (unsigned long long id = 0; context != nullptr && CU_SUCCEEDS(cuCtxGetId, context, &id)) return;
  CUdevice device = 0;
  if (context != nullptr) CU(cuCtxGetDevice, &device);
  CU(cuDevicePrimaryCtxRetain, &context, device);
  CU(cuCtxSetCurrent, context);
}

// A warm-up holds it too, since its work would be counted in another thread's samples.
std::unique_lock<std::recursive_mutex> wait_for_other_threads() {
  static std::recursive_mutex only;
  return std::unique_lock(only);
}

// The throttled samples are those with the slowest clocks.
void append_kept(const std::vector<measure::Sample>& taken, const Timing& timing, std::vector<double>& times) {
  std::vector<double> clocks(taken.size());
  std::ranges::transform(taken, clocks.begin(), &measure::Sample::megahertz);
  std::ranges::sort(clocks);
  for (const measure::Sample& sample : taken) {
    if (!(sample.megahertz < clocks[timing.throttled])) times.push_back(sample.busy);
  }
}

// Holds CUPTI and the flush buffer for one call of the library, and leaves both to the program in between.
class Measurement {
 public:
  explicit Measurement(const Options& options) {
    static auto& contexts =
        *new std::map<unsigned long long, Context>;  // the driver may be gone before destructors run
    if (in_use) throw Error("a measurement cannot start inside another");
    require_context();
    context_ = &contexts.try_emplace(sampling::current_context_id()).first->second;
    try {
      if (options.leave_cupti) throw Error("CUPTI was left to a profiler that is running");
      records_.emplace();
      records_->require_nanoseconds([&] {  // this also keeps CUPTI's slow start out of the budget
        context_->stopwatch.gpu().launch(sampling::Kernel::empty, 1, 1, CU_STREAM_LEGACY);
        CU(cuCtxSynchronize);
      });
    } catch (const Error& error) {
      records_.reset();
      why_events_ = error.what();
    }
    in_use = true;
  }
  Measurement(const Measurement&) = delete;
  Measurement& operator=(const Measurement&) = delete;
  ~Measurement() {
    context_->stopwatch.release();
    in_use = false;
  }

  // Adds the samples that it kept to `times`.
  Timing time(const std::function<void()>& work, const Options& options, const measure::Goal& goal,
              std::vector<double>& times) {
    std::vector<measure::Sample> taken;
    const sampling::Subject subject{.run = work, .set_up = options.set_up, .warm = options.warm, .taken = &taken};
    const Timing timing = context_->stopwatch.time(subject, goal, records_ ? &*records_ : nullptr);
    if (timing.median <= 0)
      throw Error("the timed code gave the GPU no work. If it launches a kernel, that launch failed");
    append_kept(taken, timing, times);
    return timing;
  }

  double ceiling() {
    if (context_->ceiling != 0) return context_->ceiling;
    std::size_t free = 0;
    std::size_t all = 0;
    CU(cuMemGetInfo, &free, &all);
    const std::size_t bytes = std::min<std::size_t>(free / 4, 1 << 30) / 4096 * 4096;
    Buffer buffer(Buffer::Side::device);
    const CUdeviceptr from = buffer.reserve(2 * bytes, "measure the copy ceiling");
    std::vector<double> times;
    const Timing copy =
        time([&] { CU(cuMemcpyDtoDAsync, from + bytes, from, bytes, CU_STREAM_LEGACY); }, {}, {}, times);
    return context_->ceiling = 2 * static_cast<double>(bytes) / copy.median * measure::kSecond;
  }

  Result result_of(const Timing& timing, std::vector<double> times, const Options& options) {
    Result result{.name = options.name,
                  .median_ns = timing.median,
                  .ci_ns = {timing.low, timing.high},
                  .net_ns = std::max(timing.median - timing.floor, 0.0),
                  .span_ns = timing.by_events ? timing.median : timing.span,
                  .centre_ns = timing.centre,
                  .centre_error_ns = timing.centre_error,
                  .sampling_ns = timing.sampling,
                  .samples = timing.samples,
                  .throttled = timing.throttled,
                  .kernels = timing.kernels,
                  .clock_mhz = timing.megahertz,
                  .settled = timing.settled,
                  .by_events = timing.by_events,
                  .note = caveat_on(timing),
                  .quantiles_ns = timing.quantiles,
                  .samples_ns = std::move(times)};
    if (timing.by_events) {
      result.note += (result.note.empty() ? "" : "; ") + ("timed by events, which are less exact: " + why_events_);
    }
    if (options.items > 0) result.items_per_second = options.items / timing.median * measure::kSecond;
    if (options.bytes > 0) {
      result.bytes_per_second = options.bytes / timing.median * measure::kSecond;
      result.of_copy_ceiling = *result.bytes_per_second / ceiling();
    }
    return result;
  }

 private:
  static inline bool in_use = false;
  Context* context_;
  std::optional<sampling::GpuRecords> records_;
  std::string why_events_;
};

// The first call loads code and starts libraries, so it is never a sample.
void check_and_warm_up(const std::function<void()>& work, const Options& options) {
  if (!work) throw Error("there is nothing to time: the callable is empty");
  for (const auto& [name, value] : {std::pair("bytes", options.bytes),
                                    {"items", options.items},
                                    {"precision", options.precision},
                                    {"budget_seconds", options.budget_seconds},
                                    {"threshold_percent", options.threshold_percent},
                                    {"warm_up_seconds", options.warm_up_seconds}}) {
    if (!(value >= 0)) throw Error(std::string("Options::") + name + " must not be negative");
  }
  const auto call = [&] {
    if (options.set_up) options.set_up();
    require_context();
    CU(cuCtxSynchronize);
    work();
    CU(cuCtxSynchronize);
  };
  call();
  for (const double end = measure::now() + options.warm_up_seconds * measure::kSecond; measure::now() < end;) call();
}

// Each turn's centre is one observation, so the interval includes how the turns differ.
Timing over_turns(const std::vector<Timing>& turns) {
  std::vector<double> centres(turns.size());
  std::ranges::transform(turns, centres.begin(), &Timing::centre);
  const Timing spread = measure::summarize(centres);
  Timing all = turns.back();
  all.samples = all.throttled = 0;
  all.sampling = 0;
  for (const Timing& turn : turns) {
    all.samples += turn.samples;
    all.throttled += turn.throttled;
    all.sampling += turn.sampling;
  }
  std::tie(all.median, all.low, all.high) = std::tie(spread.median, spread.low, spread.high);
  std::tie(all.centre, all.centre_error) = std::tie(spread.centre, spread.centre_error);
  all.quantiles = spread.quantiles;
  return all;
}

}  // namespace

Result time(const std::function<void()>& work, const Options& options) {
  const auto alone = wait_for_other_threads();
  check_and_warm_up(work, options);
  Measurement measurement(options);
  const double budget = options.budget_seconds * measure::kSecond;
  const measure::Goal goal{.precision = options.precision, .patience = budget, .deadline = measure::now() + budget};
  std::vector<double> times;
  const Timing timing = measurement.time(work, options, goal, times);
  return measurement.result_of(timing, std::move(times), options);
}

Comparison compare(const std::function<void()>& a, const std::function<void()>& b, const Options& options) {
  const auto alone = wait_for_other_threads();
  check_and_warm_up(a, options);
  check_and_warm_up(b, options);
  Measurement measurement(options);
  const double budget = options.budget_seconds * measure::kSecond;
  const double deadline = measure::now() + budget;
  const measure::Criterion criterion{options.threshold_percent / 100};

  std::array<std::vector<Timing>, 2> turns;
  std::array<std::vector<double>, 2> times;
  const auto take_turn = [&](const std::function<void()>& work, std::size_t side) {
    const measure::Goal goal{options.precision, 30, budget / 100, measure::now() + budget / 16};
    return turns.at(side).emplace_back(measurement.time(work, options, goal, times.at(side)));
  };
  measure::Pairs pairs;
  while (pairs.size() < measure::Pairs::kFewest || (!pairs.is_enough(criterion) && measure::now() < deadline)) {
    pairs.measure([&] { return take_turn(a, 0); }, [&] { return take_turn(b, 1); });
  }

  const auto [ratio, verdict] = pairs.judge(criterion);
  static_assert(static_cast<int>(Verdict::unsure) == static_cast<int>(measure::Verdict::unsure));
  return {measurement.result_of(over_turns(turns[0]), std::move(times[0]), options),
          measurement.result_of(over_turns(turns[1]), std::move(times[1]), options),
          ratio.value,
          {ratio.low, ratio.high},
          static_cast<Verdict>(verdict),
          pairs.size()};
}

double copy_ceiling() {
  const auto alone = wait_for_other_threads();
  return Measurement({}).ceiling();
}

}  // namespace v1
}  // namespace kerntime
