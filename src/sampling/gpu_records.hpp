// CUPTI's records of what the GPU ran. It has one client at a time, and this is it for as long as it lives.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "cupti/library.hpp"
#include "measure/sampler.hpp"

namespace kerntime::sampling {

class GpuRecords {
 public:
  // `on_module` gets the image of each module that the driver loads. Throws an Error if CUPTI is absent or taken.
  explicit GpuRecords(std::function<void(std::string_view)> on_module = {});
  GpuRecords(const GpuRecords&) = delete;
  GpuRecords& operator=(const GpuRecords&) = delete;
  ~GpuRecords();

  // One sample for each opening kernel that `submit` launches, of all that ran on any stream until the closing one.
  // It must launch both through the Mark that it is given, and wait for its work.
  using Mark = std::function<void(const std::function<void()>& launch)>;
  [[nodiscard]] std::vector<measure::Sample> samples_of(const std::function<void(const Mark&)>& submit) const;

  // An earlier client can leave CUPTI on a clock of its own, as PyTorch's profiler does with the CPU's cycle counter.
  // Throws an Error if the records of `submit` are not in nanoseconds. It must run a kernel, and wait for it.
  void require_nanoseconds(const std::function<void()>& submit) const;

 private:
  std::function<void(std::string_view)> on_module_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

}  // namespace kerntime::sampling
