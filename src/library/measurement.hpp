// What time and compare share.
#pragma once

#include "kerntime/kerntime.hpp"
#include "library/turn.hpp"
#include "sampling/stopwatch.hpp"

namespace kerntime::library {

// The first call loads code and starts libraries, so it is never a sample.
void check_and_warm_up(const std::function<void()>& work, const Options& options);

// All the samples of one callable, in order.
struct Samples {
  sampling::Method method;
  std::vector<double> kept;  // the times of those that were not throttled
  bool became_graph = false;
};

// Holds CUPTI and the flush buffer for one call of the library, and leaves both to the program in between.
class Measurement {
 public:
  explicit Measurement(const Options& options);
  Measurement(const Measurement&) = delete;
  Measurement& operator=(const Measurement&) = delete;
  ~Measurement();

  measure::Timing time(const std::function<void()>& work, const Options& options, const measure::Goal& goal,
                       Samples& samples);
  double ceiling();
  Result result_of(const measure::Timing& timing, Samples samples, const Options& options);

 private:
  measure::Timing time_on_gpu(const std::function<void()>& work, const Options& options, const measure::Goal& goal,
                              Samples& samples);
  void choose_stream(const sampling::Subject& subject, double deadline, sampling::Method& method);
  void survey(const sampling::Subject& subject, sampling::Method& method);
  const sampling::GpuRecords* records();  // null if there are none to be had

  struct Context {
    sampling::Stopwatch stopwatch;
    double ceiling = 0;
  };

  static inline bool in_use = false;
  Context* context_;
  std::optional<sampling::GpuRecords> records_;
  std::string why_events_;  // empty while CUPTI serves
};

measure::Load load_for(const Options& options, measure::Load otherwise);

void add_remark(std::string& note, const std::string& remark);

}  // namespace kerntime::library
