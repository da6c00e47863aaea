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
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace kerntime {  // NOLINT(modernize-concat-nested-namespaces): this header is C++17
inline namespace v1 {

struct Options {
  std::string name;
  std::function<void()> set_up;  // runs before every call, and is not timed. Put back here what the work changes
  double bytes = 0, items = 0;   // of one call, for rates. Count bytes read and bytes written
  bool warm = false;             // leave the L2 cache as the last call and the set-up left it
  double precision = 0.005;      // sampling stops when the median is known to this share, or to one timer tick
  double budget_seconds = 2;     // or after this long
  double threshold_percent = 1;  // for compare: the smallest change that counts
  double warm_up_seconds = 0;    // go on calling the work for this long after its first call, before any sample
  bool leave_cupti = false;      // to a profiler that is running, and time by events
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
};

enum class Verdict { faster, slower, same, unsure };

struct Comparison {
  Result a, b;
  double ratio = 1;  // B's time over A's
  std::array<double, 2> ci{};
  Verdict verdict = Verdict::unsure;
  std::size_t pairs = 0;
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

}  // namespace v1
}  // namespace kerntime
#pragma GCC visibility pop
