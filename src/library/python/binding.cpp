// The library's entry point for measuring, for python/kerntime/_native.py, which calls it through ctypes with the GIL
// held.
//
// It calls the user's functions itself. A ctypes callback would print an exception and carry on, and Ctrl-C can raise
// one before the callback's first line.
#include "cupti/library.hpp"
#include "library/comparing.hpp"
#include "library/python/interpreter.hpp"
#include "measure/comparison.hpp"
#include "report/json_parts.hpp"
#include "sampling/cuda.hpp"

namespace kerntime {
namespace {

// The exception itself waits in the thread's state, and ctypes raises it when we return.
struct PythonRaised {};

std::function<void()> callable(Interpreter& python, PyObject* function) {
  if (function == nullptr) return {};
  return [&python, function] {
    if (!python.call(function)) throw PythonRaised();
  };
}

Options options_in(const Json& request, std::function<void()> set_up) {
  return {.set_up = std::move(set_up),
          .bytes = request.at("bytes"),
          .items = request.at("items"),
          .warm = request.at("warm"),
          .precision = request.at("precision"),
          .budget_seconds = request.at("budget_seconds"),
          .threshold_percent = request.value("threshold_percent", 0.0),
          .warm_up_seconds = request.at("warm_up_seconds"),
          .leave_cupti = request.at("leave_cupti"),
          .flops = request.at("flops"),
          .arithmetic = request.at("arithmetic"),
          .sustained = request.at("sustained")};
}

Json answer_for(const Result& result) {
  return {{"median_ns", result.median_ns},
          {"ci_ns", result.ci_ns},
          {"net_ns", result.net_ns},
          {"span_ns", result.span_ns},
          {"samples_ns", result.samples_ns},
          {"throttled", result.throttled},
          {"kernels", if_known(result.kernels != 0 || result.timer == "cupti", result.kernels)},
          {"clock_mhz", result.clock_mhz},
          {"sampling_ns", result.sampling_ns},
          {"settled", result.settled},
          {"by_events", result.by_events},
          {"note", result.note},
          {"bytes_per_second", if_given(result.bytes_per_second)},
          {"items_per_second", if_given(result.items_per_second)},
          {"of_copy_ceiling", if_given(result.of_copy_ceiling)},
          {"wall_ns", result.wall_ns},
          {"paced_by_wall", result.paced_by_wall},
          {"irregular", result.irregular},
          {"started_otherwise", result.started_otherwise},
          {"flops_per_second", if_given(result.flops_per_second)},
          {"of_peak_bytes", if_given(result.of_peak_bytes)},
          {"of_peak_flops", if_given(result.of_peak_flops)},
          {"above_peak", result.above_peak},
          {"timer", result.timer},
          {"witness_ns", if_given(result.witness_ns)},
          {"sustained_ns", if_given(result.sustained_ns)},
          {"rested_ns", if_given(result.rested_ns)},
          {"neighbours", result.neighbours}};
}

Json answer_for(const Comparison& comparison) {
  return {{"a", answer_for(comparison.a)},
          {"b", answer_for(comparison.b)},
          {"ratio", comparison.ratio},
          {"ci", comparison.ci},
          {"verdict", name_of(static_cast<measure::Verdict>(comparison.verdict))},
          {"pairs", comparison.pairs},
          {"by_wall", comparison.by_wall},
          {"note", comparison.note}};
}

// A framework that is imported later gets whichever CUPTI is loaded by then, so its own copy goes before a toolkit's.
void start_driver(const char* cupti_folders) {
  int version = 0;
  CU(cuInit, 0);
  CU(cuDriverGetVersion, &version);
  prefer_cupti_in(cupti_folders, version);
}

}  // namespace
}  // namespace kerntime

// Times `a`, or compares it with `b`. `b` and `set_up` may be null. `request` and the string that comes back are JSON.
// On a failure it gives null, and has raised either `error_type` or what a function raised.
extern "C" __attribute__((visibility("default"))) PyObject* kerntime_measure(PyObject* a, PyObject* b, PyObject* set_up,
                                                                             const char* request,
                                                                             const char* cupti_folders,
                                                                             PyObject* error_type) {
  using namespace kerntime;
  Interpreter python;
  try {
    start_driver(cupti_folders);
    const Options options = options_in(Json::parse(request), callable(python, set_up));
    const Json answer = b == nullptr
                            ? answer_for(time(callable(python, a), options))
                            : answer_for(library::compare_times(callable(python, a), callable(python, b), options));
    return python.give(as_text(answer).c_str());
  } catch (const PythonRaised&) {
    return python.raise(nullptr, nullptr);
  } catch (const std::exception& error) {
    return python.raise(error_type, error.what());
  }
}
