// CUPTI's records of what the GPU ran.
#pragma once

#include "measure/sampler.hpp"
#include "sampling/cupti_client.hpp"

namespace kerntime::sampling {

// Concurrent records put code into every block, which slows a kernel of many short ones by up to a third. Serial ones
// leave the kernel alone, but add a nearly fixed time to it, let no two overlap, and are meaningless in a graph.
enum class Clock : std::uint8_t { concurrent_records, serial_records, events };

class GpuRecords : public CuptiClient {
 public:
  explicit GpuRecords(std::function<void(std::string_view)> on_module = {});

  // One sample for each opening kernel that `submit` launches, of all that ran on any stream until the closing one.
  // It must launch both through the Mark that it is given, and wait for its work.
  using Mark = std::function<void(const std::function<void()>& launch)>;
  [[nodiscard]] std::vector<measure::Sample> samples_of(Clock clock,
                                                        const std::function<void(const Mark&)>& submit) const;

  // An earlier client can leave CUPTI on a clock of its own, as PyTorch's profiler does with the CPU's cycle counter.
  // Throws an Error if the records of `submit` are not in nanoseconds. It must run a kernel, and wait for it.
  void require_nanoseconds(const std::function<void()>& submit) const;
};

}  // namespace kerntime::sampling
