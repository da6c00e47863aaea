// Waits that something outside the model of order may need.
#include <array>
#include <cstdint>
#include <ctime>
#include <vector>

#include "../stand_ins/driver.hpp"
#include "gpu.hpp"

namespace {

// The wait is redundant unless `before` or `after` gives it a purpose.
void round_a_wait(void (*before)(), void (*after)()) {
  CUfunction scale = start_with("scale");
  launch(scale);
  before();
  check(cuCtxSynchronize());  // @wait
  after();
  launch(scale);
  check(cuCtxSynchronize());
}

void nothing() {}

template <void (*kCall)()>
void before() {
  round_a_wait(kCall, nothing);
}

template <void (*kCall)()>
void after() {
  round_a_wait(nothing, kCall);
}

void* library() { return dlopen("libcuda.so.1", RTLD_NOW); }

void harmless() { use_device(); }
void trim() { check(cuMemPoolTrimTo(nullptr, stand_in::kBytesToKeep)); }
void attach() { check(cuStreamAttachMemAsync(nullptr, 0, 0, 0)); }

void trim_by_dlsym() {
  check(symbol<decltype(cuMemPoolTrimTo)>(library(), "cuMemPoolTrimTo")(nullptr, stand_in::kBytesToKeep));
}

void trim_by_proc_address() {
  void* found = nullptr;
  check(cuGetProcAddress("cuMemPoolTrimTo", &found, 12000, 0, nullptr));
  check(reinterpret_cast<decltype(&cuMemPoolTrimTo)>(found)(nullptr, stand_in::kBytesToKeep));
}

void unheard_of() {
  using Function = CUresult(long, long, long, long, long, long, long, long, long, float);
  check(symbol<Function>(library(), "cuSumUnheardOf")(1, 2, 3, 4, 5, 6, 7, 8, 9, 45));
}

void export_dma_buf() {
  int handle = 0;
  check(cuMemGetHandleForAddressRange(&handle, 0, 0, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0));
}

void load_verbs() { open_library(std::getenv("VERBS")); }

void launch_with(std::uint64_t word) {
  std::array<std::uint64_t, 3> view = {256, word, 1};
  void* parameter = &view;
  check(cuLaunchKernel(kernel("_Z4fill4View"), 64, 2, 1, 256, 1, 1, 0, nullptr, &parameter, nullptr));
}

void pointer_in_struct() {
  const std::vector<int> data(256);
  launch_with(reinterpret_cast<std::uintptr_t>(data.data()));
}

// The launch before it has the same kernel, and a harmless argument.
void pointer_as_number() {
  std::vector<int> data(256);
  CUfunction fill = kernel("fill_untyped_Pi");
  for (int* address : {static_cast<int*>(nullptr), data.data()}) {
    void* parameter = static_cast<void*>(&address);
    check(cuLaunchKernel(fill, 64, 2, 1, 256, 1, 1, 0, nullptr, &parameter, nullptr));
  }
}

void number_in_struct() { launch_with(0x3000'0000'0000); }

template <bool kPointer>
void uploaded() {
  const int value = 0;
  const std::array<const int*, 2> view = {nullptr, kPointer ? &value : nullptr};
  CUdeviceptr to = 0;
  check(cuMemAlloc(&to, sizeof view));
  check(cuMemcpyHtoDAsync(to, &view, sizeof view, nullptr));
  check(cuCtxSynchronize());
  launch(kernel("scale"));
}

void launch_blocking() {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  CUfunction scale = start_with("scale");
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(scale);
  clock_gettime(CLOCK_MONOTONIC, &stop);
  take_difference(start, stop);
  check(cuCtxSynchronize());
}

void logged_errors() {
  const auto print = [](void* /*data*/, int /*level*/, char* message, std::size_t /*length*/) { std::puts(message); };
  using Register = CUresult(void (*)(void*, int, char*, std::size_t), void*, void*);
  check(symbol<Register>(library(), "cuLogsRegisterCallback")(print, nullptr, nullptr));
  run_kernel("scale");
  std::size_t ignored = 0;
  symbol<CUresult(CUfunction, std::size_t, std::size_t*, std::size_t*)>(library(), "cuFuncGetParamInfo")(
      kernel("scale"), 9, &ignored, &ignored);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"harmless", after<harmless>},
                          {"trim", after<trim>},
                          {"trim_by_dlsym", after<trim_by_dlsym>},
                          {"trim_by_proc_address", after<trim_by_proc_address>},
                          {"unheard_of", after<unheard_of>},
                          {"attach", before<attach>},
                          {"export_dma_buf", before<export_dma_buf>},
                          {"load_verbs", before<load_verbs>},
                          {"pointer_in_struct", before<pointer_in_struct>},
                          {"pointer_as_number", before<pointer_as_number>},
                          {"number_in_struct", before<number_in_struct>},
                          {"uploaded_pointer", before<uploaded<true>>},
                          {"uploaded_numbers", before<uploaded<false>>},
                          {"launch_blocking", launch_blocking},
                          {"logged_errors", logged_errors}});
}
