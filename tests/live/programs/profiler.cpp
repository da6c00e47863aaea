// A program with a profiler of its own, which wants CUPTI to itself. It prints what that profiler saw.
#include <cupti.h>

#include <array>
#include <cstdint>
#include <ctime>

#include "gpu.hpp"

namespace {

void* cupti = nullptr;
int kernels_seen = 0;

#define CUPTI(name) symbol<decltype(name)>(cupti, #name)

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  alignas(8) static std::array<std::uint8_t, 4096> storage;
  *buffer = storage.data();
  *bytes = storage.size();
  *most_records = 0;
}

void count_kernels(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                   std::size_t used) {
  CUpti_Activity* record = nullptr;
  while (CUPTI(cuptiActivityGetNextRecord)(buffer, used, &record) == CUPTI_SUCCESS) ++kernels_seen;
}

void start_profiler() {
  cupti = open_library(std::getenv("KERNTIME_CUPTI"));
  CUpti_SubscriberHandle subscriber = nullptr;
  const CUpti_CallbackFunc ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  require(CUPTI(cuptiSubscribe)(&subscriber, ignore, nullptr) == CUPTI_SUCCESS, "cuptiSubscribe");
  CUPTI(cuptiActivityRegisterCallbacks)(give_buffer, count_kernels);
  CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void profile_wrong_timer() {
  start_profiler();
  CUfunction profiled = start_with("profiled");
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(profiled);
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @early_stop
  take_difference(start, stop);
  check(cuCtxSynchronize());
  CUPTI(cuptiActivityFlushAll)(0);
  std::printf("kernels profiled: %d\n", kernels_seen);
}

void profile_midway() {
  run_kernel("earlier");
  profile_wrong_timer();
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"from_the_start", profile_wrong_timer}, {"midway", profile_midway}});
}
