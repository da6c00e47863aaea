// kerntime's own kernels and buffers in a context.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "measure/rates.hpp"
#include "sampling/cuda.hpp"

namespace kerntime::sampling {

// Memory that the GPU can reach. It is kept between uses, because pinning a new buffer takes 2 ms.
class Buffer {
 public:
  enum class Side : std::uint8_t { device, host };

  explicit Buffer(Side side) : side_(side) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  // Growing loses the contents. Throws OutOfMemory, with a message that ends in `purpose`.
  CUdeviceptr reserve(std::size_t bytes, const char* purpose);
  void release() noexcept;

  template <class Row>
  std::span<Row> rows(std::size_t count, const char* purpose) {
    return {reinterpret_cast<Row*>(reserve(count * sizeof(Row), purpose)), count};
  }
  [[nodiscard]] std::size_t size() const { return bytes_; }

 private:
  Side side_;
  CUdeviceptr address_ = 0;
  std::size_t bytes_ = 0;
};

enum class Kernel : std::uint8_t { empty, open, hold, close, digest, copy };
inline constexpr std::array kKernelNames = {"kerntime_empty", "kerntime_open",   "kerntime_hold",
                                            "kerntime_close", "kerntime_digest", "kerntime_copy"};

// Use it, and end its life, only while its context is current.
class Gpu {
 public:
  Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  template <class... Arguments>
  void launch(Kernel kernel, std::size_t blocks, unsigned threads, CUstream stream, Arguments... arguments) const {
    std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
    CU(cuLaunchKernel, kernels_[static_cast<std::size_t>(kernel)], static_cast<unsigned>(blocks), 1, 1, threads, 1, 1,
       0, stream, pointers.data(), nullptr);
  }

 private:
  std::array<CUfunction, kKernelNames.size()> kernels_{};
};

// Of the current context's GPU.
std::uint32_t device_attribute(CUdevice_attribute which);
measure::Card current_card();

// It differs for each life of a context, which a handle does not.
unsigned long long current_context_id();

}  // namespace kerntime::sampling
