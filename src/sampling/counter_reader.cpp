#include "sampling/counter_reader.hpp"

#include "sampling/cuda.hpp"

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "sampling/profiler_call.hpp"

namespace kerntime::sampling {
namespace {

using measure::Counters;

struct Metric {
  const char* name;
  double Counters::*field;  // it is added to this
  double scale = 1;
  const char* other_name = nullptr;  // as on the chips of RTX 50 cards
};

constexpr std::array kMetrics = std::to_array<Metric>({
    {"dram__bytes_read.sum", &Counters::dram_read_bytes, 1, "dram__bytes_op_read.sum"},
    {"dram__bytes_write.sum", &Counters::dram_written_bytes, 1, "dram__bytes_op_write.sum"},
    {"lts__t_sectors.sum", &Counters::l2_bytes, 32},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", &Counters::sectors},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", &Counters::sectors},
    {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", &Counters::requests},
    {"l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", &Counters::requests},
    {"smsp__inst_executed.sum", &Counters::instructions},
    {"smsp__thread_inst_executed.sum", &Counters::thread_instructions},
    {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", &Counters::bank_conflicts},
    {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", &Counters::tensor_busy, 0.01},
    {"sm__warps_active.avg.pct_of_peak_sustained_active", &Counters::occupancy, 0.01},
    {"dram__throughput.avg.pct_of_peak_sustained_elapsed", &Counters::dram_busy, 0.01},
    {"lts__throughput.avg.pct_of_peak_sustained_elapsed", &Counters::l2_busy, 0.01},
    {"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", &Counters::l1_busy, 0.01},
    {"sm__throughput.avg.pct_of_peak_sustained_elapsed", &Counters::sm_busy, 0.01},
});

#define PROFILER(function, Parameters, ...) \
  call_profiler(#function, Parameters{Parameters##_STRUCT_SIZE, nullptr, __VA_ARGS__})

// CUPTI's knowledge of one chip's metrics. It needs no GPU.
class Chip {
 public:
  explicit Chip(const char* name)
      : name_(name),
        host_(PROFILER(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                       CUPTI_PROFILER_TYPE_RANGE_PROFILER, name)
                  .pHostObject),
        release_(at_the_end([host = host_] {
          PROFILER(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params, host);
        })) {}

  [[nodiscard]] CUpti_Profiler_Host_Object* host() const { return host_; }

  // Adds kMetrics to the configuration, and gives the chip's names for them.
  [[nodiscard]] std::vector<const char*> add_metrics() const {
    std::vector<const char*> names;
    for (const Metric& metric : kMetrics) {
      names.push_back(has(metric.name) ? metric.name : metric.other_name);
      if (names.back() == nullptr || !has(names.back()))
        throw Error("this GPU's chip, " + name_ + ", has no " + metric.name);
    }
    PROFILER(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params, host_, names.data(),
             names.size());
    return names;
  }

 private:
  bool has(const char* metric) const try {
    PROFILER(cuptiProfilerHostGetMetricProperties, CUpti_Profiler_Host_GetMetricProperties_Params, host_, metric);
    return true;
  } catch (const Error&) {
    return false;
  }

  std::string name_;
  CUpti_Profiler_Host_Object* host_;
  std::shared_ptr<void> release_;
};

struct Configuration {
  Chip chip;
  std::vector<const char*> names = chip.add_metrics();
  std::vector<std::uint8_t> image;
};

// Making one takes longer than reading the counters, so it is kept for good.
Configuration& configuration_for(const char* chip) {
  static auto& all = *new std::map<std::string, Configuration>;
  if (const auto known = all.find(chip); known != all.end()) return known->second;
  Configuration made{Chip(chip)};
  auto* host = made.chip.host();
  made.image.resize(PROFILER(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params, host)
                        .configImageSize);
  PROFILER(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params, host, made.image.size(),
           made.image.data());
  return all.emplace(chip, std::move(made)).first->second;
}

}  // namespace

std::vector<const char*> metrics_of(const char* chip) { return Chip(chip).add_metrics(); }

Counters read_counters(const std::function<void()>& prepare, const std::function<void()>& run) {
  CUcontext context = nullptr;
  CUdevice device = 0;
  CU(cuCtxGetCurrent, &context);
  CU(cuCtxGetDevice, &device);

  PROFILER(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
  auto* profiler = PROFILER(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, context).pRangeProfilerObject;
  const auto disable =
      at_the_end([&] { PROFILER(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params, profiler); });
  Configuration& configuration = configuration_for(
      PROFILER(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, static_cast<std::size_t>(device)).pChipName);
  auto* host = configuration.chip.host();
  std::vector<const char*>& names = configuration.names;
  std::vector<std::uint8_t>& config = configuration.image;
  std::vector<std::uint8_t> data(PROFILER(cuptiRangeProfilerGetCounterDataSize,
                                          CUpti_RangeProfiler_GetCounterDataSize_Params, profiler, names.data(),
                                          names.size(), 1, 1)
                                     .counterDataSize);
  PROFILER(cuptiRangeProfilerCounterDataImageInitialize, CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
           profiler, data.size(), data.data());
  PROFILER(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params, profiler, config.size(), config.data(),
           data.size(), data.data(), CUPTI_AutoRange, CUPTI_UserReplay, 1, 1, 1, 0, 1);

  constexpr int kMostPasses = 64;
  bool done = false;
  for (int pass = 0; !done; ++pass) {
    if (pass == kMostPasses) throw Error("CUPTI did not finish its passes");
    prepare();
    PROFILER(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, profiler);
    run();
    done = PROFILER(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, profiler).isAllPassSubmitted != 0;
    CU(cuCtxSynchronize);
  }
  PROFILER(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params, profiler);
  std::vector<double> values(names.size());
  PROFILER(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params, host, data.data(),
           data.size(), 0, names.data(), names.size(), values.data());

  Counters counters{.known = true};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(values[i] >= 0)) throw Error(std::string("CUPTI gave no value for ") + names[i]);
    counters.*kMetrics[i].field += values[i] * kMetrics[i].scale;
  }
  return counters;
}

}  // namespace kerntime::sampling
#else
std::vector<const char*> kerntime::sampling::metrics_of(const char* /*chip*/) { return {}; }

kerntime::measure::Counters kerntime::sampling::read_counters(const std::function<void()>& /*prepare*/,
                                                              const std::function<void()>& /*run*/) {
  throw Error("kerntime was built with a toolkit older than CUDA 12.6");
}
#endif
