// A second libcuda.so.1, whose kernels really compute: each is a function on the host that says how long it took.
// It has what replays need, and no more. STAND_IN_MEMORY limits its memory, in MiB.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "wire/watch.hpp"

namespace kerntime::sampling {
struct Hold;
}

namespace simulator {

inline constexpr std::uint64_t kEmptyKernel = 800, kColdCache = 500;  // nanoseconds

struct Launch {
  std::array<unsigned, 3> grid, block;
  void** parameters;

  [[nodiscard]] std::size_t threads() const { return std::size_t{grid[0]} * block[0]; }
  template <class Value>
  [[nodiscard]] Value get(std::size_t index) const {
    return *static_cast<Value*>(parameters[index]);
  }
};

// Gives its time in nanoseconds, beyond that of an empty kernel.
using Body = std::function<std::uint64_t(const Launch&)>;

CUfunction define(std::string mangled_name, std::vector<std::size_t> parameter_sizes, Body body);
CUfunction own_kernel(const std::string& name);  // one of kerntime's

// As on a stream that only a wait for the whole GPU covers: `work` runs when the next such wait comes.
void defer(std::function<void()> work);

// Runs `work` with its kernels recorded on that GPU.
void on_device(int device, const std::function<void()>& work);

// How CUPTI hears of a call, and of a kernel that it runs.
CUresult call(const char* entry, void* parameters, const std::function<CUresult(std::uint32_t correlation)>& body);
CUresult run(CUfunction function, const Launch& launch, std::uint32_t correlation);

void begin_launch(CUfunction function);  // and how the Sanitizer API does

bool capture(const CUDA_KERNEL_NODE_PARAMS& kernel);  // whether a capture is open, and took it
int registered();                                     // ranges of host memory

// GPU work that leaves no record, such as a prefetch.
void work_unrecorded(std::uint64_t nanoseconds);

// Until the host releases it. A wait for the GPU before that makes it run out.
void hold_gpu(kerntime::sampling::Hold* hold);

// For a kernel's body to call.
bool has_cupti();
void touch(const void* start, std::size_t bytes, kerntime::wire::Touch kind);
void fault();
void hang();  // until the host calls let_go
void let_go();
std::uint64_t cache_penalty();  // kColdCache for the first kernel after a flush
void flush_cache();
void persist_in_cache(bool persists);  // a flush then has no effect, until the driver resets that

}  // namespace simulator
