#include "library/measurement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "library/rates.hpp"
#include "measure/pace.hpp"
#include "measure/peak.hpp"
#include "measure/regularity.hpp"
#include "measure/statistics.hpp"
#include "report/timing_words.hpp"

namespace kerntime::library {
namespace {

using measure::Sample;
using measure::Timing;
using sampling::Buffer;

// The throttled samples are those with the slowest clocks.
void append_kept(const std::vector<measure::Sample>& taken, const Timing& timing, std::vector<double>& times) {
  std::vector<double> clocks(taken.size());
  std::ranges::transform(taken, clocks.begin(), &measure::Sample::megahertz);
  std::ranges::sort(clocks);
  const double added = timing.rested > 0 ? timing.median - timing.rested : 0;
  for (const measure::Sample& sample : taken) {
    if (!(sample.megahertz < clocks[timing.throttled])) times.push_back(sample.busy + added);
  }
}

double median_calling(const std::vector<Sample>& samples) {
  std::vector<double> times(samples.size());
  std::ranges::transform(samples, times.begin(), &Sample::calling);
  return measure::summarize(std::move(times)).median;
}

// The least of a few short loops, since the host is often interrupted. A set-up must come between any two calls, so it
// leaves loops of one. `expected` is the answer if there is no time for a loop.
double time_in_a_loop(const std::function<void()>& work, const Options& options, double expected, double deadline,
                      const sampling::Setting& setting) {
  constexpr int kLoops = 5;
  constexpr double kLength = 0.5 * measure::kMillisecond, kAlwaysAfforded = 10 * measure::kMillisecond;
  const int calls = options.set_up ? 1 : static_cast<int>(std::clamp(kLength / expected, 1.0, 200.0));
  const double start = measure::now();
  std::optional<double> least;
  for (int loop = 0; loop < kLoops && measure::now() + expected < std::max(deadline, start + kAlwaysAfforded); ++loop) {
    if (options.set_up) options.set_up();
    CU(cuCtxSynchronize);
    const double begun = measure::now();
    for (int call = 0; call < calls; ++call) work();
    const double calling = (measure::now() - begun) / calls;
    sampling::wait_for_all(setting.other_contexts);
    // The GPU idles while the first call is made, which a long loop would not notice.
    const double each = std::max(calling, (measure::now() - begun - calling) / calls);
    least = std::min(each, least.value_or(each));
    if (loop > 0 && measure::now() > start + kAlwaysAfforded) break;
  }
  return least.value_or(expected);
}

sampling::Method method_for_graph(const sampling::Reach& reach) {
  return {.clock = sampling::Clock::events,
          .setting = {.in_legacy_stream = reach.graph_in_legacy_stream, .hold = 5 * measure::kMillisecond},
          .check = measure::Check::graph};
}

std::optional<double> if_positive(double value) { return value > 0 ? std::optional(value) : std::nullopt; }

void note_irregularity(Result& result, const measure::Irregularity& found) {
  result.irregular = found.may_hide_work();
  result.started_otherwise = found.other_first_samples != 0;
  if (result.started_otherwise) add_remark(result.note, "its first samples ran other kernels than the rest");
  if (found.kernels_change) add_remark(result.note, "its kernels change from call to call");
  if (found.mean > 0)
    add_remark(result.note, fmt::format("the mean is {}, far above the median", precisely(found.mean)));
  if (found.outside > 0) {
    add_remark(result.note, fmt::format("{} of GPU work ran outside any call, so another thread may be launching it",
                                        precisely(found.outside)));
  }
}

}  // namespace

void check_and_warm_up(const std::function<void()>& work, const Options& options) {
  if (!work) throw Error("there is nothing to time: the callable is empty");
  for (const auto& [name, value] : {std::pair("bytes", options.bytes),
                                    {"items", options.items},
                                    {"flops", options.flops},
                                    {"tolerance", options.tolerance.value_or(0)},
                                    {"precision", options.precision},
                                    {"budget_seconds", options.budget_seconds},
                                    {"threshold_percent", options.threshold_percent},
                                    {"warm_up_seconds", options.warm_up_seconds}}) {
    if (!(value >= 0)) throw Error(std::string("Options::") + name + " must not be negative");
  }
  if (!options.arithmetic.empty() && !measure::arithmetic_named(options.arithmetic)) {
    throw Error(fmt::format("arithmetic must be {}, but is {}", measure::kArithmeticNames, options.arithmetic));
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

measure::Load load_for(const Options& options, measure::Load otherwise) {
  return options.sustained ? measure::Load::sustained : otherwise;
}

void add_remark(std::string& note, const std::string& remark) { note += (note.empty() ? "" : "; ") + remark; }

Measurement::Measurement(const Options& options) {
  static auto& contexts = *new std::map<unsigned long long, Context>;  // the driver may be gone before destructors run
  if (in_use) throw Error("a measurement cannot start inside another");
  require_context();
  context_ = &contexts.try_emplace(sampling::current_context_id()).first->second;
  if (options.leave_cupti) why_events_ = "CUPTI was left to a profiler that is running";
  if (Turn::loan() == wire::Loan::kept) why_events_ = "kerntime run needs CUPTI for the program's graphs";
  records();  // CUPTI's slow start stays out of the budget
  in_use = true;
}

Measurement::~Measurement() {
  context_->stopwatch.rig().release();
  in_use = false;
}

const sampling::GpuRecords* Measurement::records() {
  try {
    if (!records_ && why_events_.empty()) {
      records_.emplace().require_nanoseconds([&] {
        context_->stopwatch.rig().gpu().launch(sampling::Kernel::empty, 1, 1, CU_STREAM_LEGACY);
        CU(cuCtxSynchronize);
      });
      records_->reach_of([] {});
      context_->stopwatch.forget_records();
    }
  } catch (const Error& error) {
    records_.reset();
    why_events_ = error.what();
  }
  return records_ ? &*records_ : nullptr;
}

// One call with nothing recorded, to see whether there is a graph, or work in another context.
void Measurement::survey(const sampling::Subject& subject, sampling::Method& method) {
  if (records() == nullptr) return;
  context_->stopwatch.calibrate(*records_);
  CUcontext current = nullptr;
  CU(cuCtxGetCurrent, &current);
  sampling::Reach reach = records_->reach_of([&] {
    if (subject.set_up) subject.set_up();
    CU(cuCtxSynchronize);
    subject.run();
  });
  std::erase(reach.contexts, current);
  sampling::wait_for_all(reach.contexts);
  method.setting.other_contexts = reach.contexts;
  if (reach.has_graph) method = method_for_graph(reach);
}

Timing Measurement::time_on_gpu(const std::function<void()>& work, const Options& options, const measure::Goal& goal,
                                Samples& samples) {
  const sampling::Subject subject{.run = work, .set_up = options.set_up, .warm = options.warm};
  sampling::Method& method = samples.method;
  if (!method.clock) survey(subject, method);
  try {
    if (method.check != measure::Check::graph) return context_->stopwatch.time(subject, goal, records(), method);
  } catch (const sampling::GraphLaunched&) {  // as torch.compile does from its third call on
    method = method_for_graph(records_->later_graphs());
    samples.became_graph = true;
    samples.kept.clear();
  }
  records_.reset();
  if (method.all.empty() && !method.setting.in_legacy_stream) choose_stream(subject, goal.deadline, method);
  return context_->stopwatch.time(subject, goal, nullptr, method);
}

// Events in a stream of ours can add 0.2 µs to each node of a graph. Those in the legacy stream add about 3 µs to the
// whole, which only a short graph would notice.
void Measurement::choose_stream(const sampling::Subject& subject, double deadline, sampling::Method& method) {
  constexpr double kShortestLongGraph = 300'000;
  sampling::Method trial = method;
  trial.setting.in_legacy_stream = true;
  const Timing glance =
      context_->stopwatch.time(subject, {.precision = 1, .fewest = 1, .deadline = deadline, .most = 1}, nullptr, trial);
  method.setting.in_legacy_stream = glance.median >= kShortestLongGraph;
}

Timing Measurement::time(const std::function<void()>& work, const Options& options, const measure::Goal& goal,
                         Samples& samples) {
  Timing timing = time_on_gpu(work, options, goal, samples);
  if (timing.median <= 0)
    throw Error("the timed code gave the GPU no work. If it launches a kernel, that launch failed");
  const double start = measure::now();
  const std::vector<Sample>& taken = samples.method.latest;
  const double expected = std::max({timing.median, timing.span, median_calling(taken)});
  const double in_a_loop = time_in_a_loop(work, options, expected, goal.deadline, samples.method.setting);
  timing.wall = std::max(timing.median, in_a_loop);
  if (timing.check == measure::Check::graph) timing.witness = in_a_loop;
  timing.sampling += measure::now() - start;
  append_kept(taken, timing, samples.kept);
  return timing;
}

double Measurement::ceiling() {
  if (context_->ceiling != 0) return context_->ceiling;
  std::size_t free = 0;
  std::size_t all = 0;
  CU(cuMemGetInfo, &free, &all);
  const std::size_t bytes = std::min<std::size_t>(free / 4, 1 << 30) / 4096 * 4096;
  Buffer buffer(Buffer::Side::device);
  const CUdeviceptr from = buffer.reserve(2 * bytes, "measure the copy ceiling");
  Samples samples;
  const Timing copy =
      time_on_gpu([&] { CU(cuMemcpyDtoDAsync, from + bytes, from, bytes, CU_STREAM_LEGACY); }, {}, {}, samples);
  return context_->ceiling = 2 * static_cast<double>(bytes) / copy.median * measure::kSecond;
}

Result Measurement::result_of(const Timing& timing, Samples samples, const Options& options) {
  Result result{.name = options.name,
                .median_ns = timing.median,
                .ci_ns = {timing.low, timing.high},
                .net_ns = std::max(timing.median - timing.floor, 0.0),
                .span_ns = std::max(timing.median, timing.span),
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
                .samples_ns = std::move(samples.kept),
                .wall_ns = timing.wall,
                .paced_by_wall = measure::is_paced_by_wall(timing),
                .timer = timer_of(timing),
                .witness_ns = if_positive(timing.witness),
                .sustained_ns = if_positive(timing.sustained),
                .rested_ns = if_positive(timing.rested),
                .neighbours = timing.neighbours};
  if (timing.by_events) add_remark(result.note, "timed by events, which are less exact: " + why_events_);
  if (timing.check == measure::Check::graph && Turn::loan() == wire::Loan::lent)
    add_remark(result.note, "under kerntime run, CUPTI stays in the driver, which can slow a graph");
  if (result.paced_by_wall) {
    const bool by_host = median_calling(samples.method.latest) > timing.wall / 2;
    add_remark(result.note, fmt::format("in a loop each call takes {}, since {}", precisely(timing.wall),
                                        by_host ? "the host sets the pace"
                                                : "the GPU idles between kernels, or does work that leaves no record"));
  }
  if (const bool is_span = samples.method.clock == sampling::Clock::events && samples.method.setting.hold == 0;
      is_span && !timing.by_events) {
    add_remark(result.note, "the call waits for the GPU, so this time includes the gaps that the host left");
  }
  measure::Irregularity irregularity = measure::irregularity_of(samples.method.all);
  if (samples.became_graph) irregularity.other_first_samples = 1;
  note_irregularity(result, irregularity);
  add_rates(result, options);
  if (result.bytes_per_second) result.of_copy_ceiling = *result.bytes_per_second / ceiling();
  return result;
}

}  // namespace kerntime::library
