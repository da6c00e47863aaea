// Times and compares GPU work from C++17 or later. docs/library.md is the manual.
//
//   auto result = kerntime::time([&] { scale<<<blocks, 256>>>(data, n); });
//   std::cout << result;
//
// A failure throws std::runtime_error with its cause. One measurement runs at a time, and it sees the work of the whole
// process, so keep other threads off the GPU meanwhile.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <optional>
#include <ostream>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace kerntime {  // NOLINT(modernize-concat-nested-namespaces): this header is C++17
inline namespace v2 {

// An array in the GPU's memory that the work writes. `output` makes one from a pointer to plain numbers.
struct Output {
  enum class Kind { with_sign, without_sign, floating, bfloat };
  void *of_a = nullptr, *of_b = nullptr;  // the same, if both write one array
  std::size_t count = 0;
  Kind kind = Kind::floating;
  std::size_t element_bytes = 4;
};

template <class Number>
Output output(Number* of_a, Number* of_b, std::size_t count) {
  static_assert(std::is_arithmetic_v<Number>,
                "for 16-bit floats, write Output{a, b, count, Output::Kind::floating, 2}");
  const Output::Kind whole = std::is_signed_v<Number> ? Output::Kind::with_sign : Output::Kind::without_sign;
  return {of_a, of_b, count, std::is_floating_point_v<Number> ? Output::Kind::floating : whole, sizeof(Number)};
}

template <class Number>
Output output(Number* of_both, std::size_t count) {
  return output(of_both, of_both, count);
}

struct Options {
  std::string name;
  std::function<void()> set_up;     // runs before every call, and is not timed. Put back here what the work changes
  double bytes = 0, items = 0;      // of one call, for rates. Count bytes read and bytes written
  bool warm = false;                // leave the L2 cache as the last call and the set-up left it
  double precision = 0.005;         // sampling stops when the median is known to this share, or to one timer tick
  double budget_seconds = 2;        // or after this long
  double threshold_percent = 1;     // for compare: the smallest change that counts
  double warm_up_seconds = 0;       // go on calling the work for this long after its first call, before any sample
  bool leave_cupti = false;         // to a profiler that is running, and time by events
  double flops = 0;                 // of one call, with a multiply-add as two
  std::string arithmetic;           // their type, for the peak: fp32, tf32, fp16, bf16, fp8, int8 or fp4
  std::vector<Output> outputs;      // for compare: the arrays in which A and B must leave the same
  std::optional<double> tolerance;  // for those, as a share. By default it suits each one's type
  bool sustained = false;           // give the time after a second without a pause, which the power limit may lengthen
};

struct Result {
  std::string name;
  std::vector<std::pair<std::string, std::string>> parameters;  // from sweeps, outermost first

  // The time in which the GPU was doing any of the work, on any stream, with the median's 95% interval.
  double median_ns = 0;
  std::array<double, 2> ci_ns{};
  double net_ns = 0;                          // less what empty kernels in the same places take
  double span_ns = 0;                         // from the first start to the last end, with the gaps that the host left
  double centre_ns = 0, centre_error_ns = 0;  // the mean of the middle half, which comparisons use
  double sampling_ns = 0;                     // the wall time that measuring took
  unsigned samples = 0, throttled = 0;        // kept, and dropped
  unsigned kernels = 0;                       // in one call
  unsigned clock_mhz = 0;
  bool settled = false;    // the interval became as tight as was asked
  bool by_events = false;  // CUPTI was absent or taken. The time is then a span, and the kernels are not counted
  std::string note;        // what to know before trusting it, or empty

  std::optional<double> bytes_per_second, items_per_second;
  std::optional<double> of_copy_ceiling;  // bytes_per_second over copy_ceiling()

  std::array<double, 21> quantiles_ns{};  // the least sample, one at every 5%, and the greatest
  std::vector<double> samples_ns;         // those kept, in the order in which they were taken

  double wall_ns = 0;              // what each call takes in a loop, with nothing recording. Never below the median
  bool paced_by_wall = false;      // that is far above the median: the GPU's records do not explain a call's time
  bool irregular = false;          // some calls do more work than others, so the median may leave work out
  bool started_otherwise = false;  // the first few samples ran other kernels than the rest

  std::optional<double> flops_per_second;
  std::optional<double> of_peak_bytes, of_peak_flops;  // the rates, as shares of the most that this GPU can do
  bool above_peak = false;                             // a rate was impossible, and is left out

  std::string timer;                   // "cupti", "held-events" or "events". Events count no kernels of a graph
  std::optional<double> witness_ns;    // the time by a second clock
  std::optional<double> sustained_ns;  // without a pause, if the power limit makes that longer
  std::optional<double> rested_ns;     // on a rested GPU, if the median is the sustained time
  double neighbours = 0;               // the share of the GPU's time that other processes took, if that matters
};

enum class Verdict { faster, slower, same, unsure, differs };

struct Comparison {
  Result a, b;
  double ratio = 1;  // B's time over A's
  std::array<double, 2> ci{};
  Verdict verdict = Verdict::unsure;
  std::size_t pairs = 0;

  bool by_wall = false;             // the ratio and the verdict are those of wall_ns
  std::optional<bool> same_output;  // empty if they were not compared
  std::optional<double> largest_error;
  std::string note;  // what to know beside the verdict, or empty
};

// `work` may launch any number of kernels and copies on any streams of the current GPU, and may wait.
Result time(const std::function<void()>& work, const Options& options = {});

// Samples the two in turn until the verdict is clear or the budget is spent. The set-up serves both.
Comparison compare(const std::function<void()>& a, const std::function<void()>& b, const Options& options = {});

// Bytes read plus bytes written in a second, by a large copy within the current GPU. It is measured once.
double copy_ceiling();

std::string table(const std::vector<Result>& results);
std::string json(const std::vector<Result>& results);  // `kerntime compare` reads this too
std::string csv(const std::vector<Result>& results);
std::string google_benchmark(const std::vector<Result>& results);  // its JSON, for trackers

std::ostream& operator<<(std::ostream& stream, const Result& result);
std::ostream& operator<<(std::ostream& stream, const Comparison& comparison);

// Calls `measure` with each value, and labels what it returns: a Result, or those of an inner sweep.
template <class Values, class Measure>
std::vector<Result> sweep(const std::string& parameter, const Values& values, Measure measure) {
  std::vector<Result> all;
  for (const auto& value : values) {
    std::ostringstream text;
    text << value;
    for (Result& result : std::vector<Result>{measure(value)}) {
      result.parameters.emplace(result.parameters.begin(), parameter, text.str());
      all.push_back(std::move(result));
    }
  }
  return all;
}

template <class Value, class Measure>
std::vector<Result> sweep(const std::string& parameter, std::initializer_list<Value> values, Measure measure) {
  return sweep(parameter, std::vector<Value>(values), std::move(measure));
}

}  // namespace v2
}  // namespace kerntime
#pragma GCC visibility pop
