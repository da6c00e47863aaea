// Takes samples of some work, by any of the clocks.
#pragma once

#include <functional>
#include <optional>

#include "measure/sustained.hpp"
#include "sampling/gpu.hpp"
#include "sampling/gpu_records.hpp"
#include "sampling/kernels.hpp"

namespace kerntime::sampling {

struct Subject {
  std::function<void()> run;
  std::function<void()> set_up;  // before each sample, and not timed. It may be empty
  // If the work is one kernel in a known stream, that orders it. Otherwise the whole GPU is waited for at each step.
  std::optional<CUstream> stream;
  bool warm = false;
  std::function<void(std::size_t samples)> before_batch;  // it may be empty
};

// Where events go round work whose streams are unknown.
struct Setting {
  bool in_legacy_stream = true;  // a step into or out of that stream takes 2 µs, so events in it suit work in it
  std::vector<CUcontext> other_contexts;
  // The GPU is held for at most this long while the host queues a sample, so that events time no launching. It becomes
  // 0 when the work turns out to wait for the GPU.
  double hold = 2 * measure::kMillisecond;
  std::size_t outlasted = 0;  // holds, in a row
};

class Rig {
 public:
  Rig();

  // `records` may be null for events.
  std::vector<measure::Sample> take(const Subject& subject, std::size_t count, Clock clock, Setting& setting,
                                    const GpuRecords* records);
  measure::Burst burst(const Subject& subject, std::size_t runs, const Setting& setting);

  // One thread reads the GPU's timer for this long, which draws no power to speak of.
  ClockReading watch(double length = kAfterASample);

  // An empty kernel, placed as the subject's work is.
  [[nodiscard]] Subject empty_like(const Subject& subject, const Setting& setting) const;

  [[nodiscard]] const Gpu& gpu() const { return gpu_; }

  // Gives the large buffer back. The next cold sample takes it again.
  void release() { flush_.release(); }
  void prepare(bool warm);

  // Queues what comes before a sample: unless it is warm, the emptying of L2.
  void open(CUstream stream, bool warm) const;

 private:
  static constexpr std::uint64_t kAfterASample = 4000;

  std::vector<measure::Sample> by_records(const Subject& subject, std::span<Marks> marks, Clock clock,
                                          const Setting& setting, const GpuRecords& records) const;
  std::vector<measure::Sample> by_events(const Subject& subject, std::span<Marks> marks, Setting& setting) const;
  void close(CUstream stream, Marks& marks, std::uint64_t length = kAfterASample) const;

  Gpu gpu_;
  std::size_t flushed_bytes_, flushing_blocks_;
  Buffer flush_{Buffer::Side::device}, marks_{Buffer::Side::host};
  CUdeviceptr flushed_ = 0;
  CUstream own_stream_ = nullptr, stream_for_empty_ = nullptr;  // they end with the context
  bool can_join_streams_ = false;
};

// Waits for the current context, and for these.
void wait_for_all(const std::vector<CUcontext>& other_contexts);

inline double megahertz_in(const ClockReading& reading) {
  return 1000 * static_cast<double>(reading.cycles) / static_cast<double>(reading.nanoseconds);
}

}  // namespace kerntime::sampling
