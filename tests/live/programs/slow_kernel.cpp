// A kernel of 5 ms, which the stand-in CUPTI can give page faults or a module.
#include <ctime>

#include "gpu.hpp"

namespace {

void spin(CUfunction function) {
  check(cuLaunchKernel(function, 512, 1, 1, 256, 1, 1, 5000, nullptr, nullptr, nullptr));  // @launch
}

template <bool kIsManaged>
void untimed() {
  CUfunction function = start_with("spin");
  CUdeviceptr memory = 0;
  check(kIsManaged ? cuMemAllocManaged(&memory, 4096, CU_MEM_ATTACH_GLOBAL) : cuMemAlloc(&memory, 4096));
  for (int round = 0; round < 8; ++round) spin(function);
  check(cuCtxSynchronize());
}

void timed() {
  CUfunction function = start_with("spin");
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int round = 0; round < 8; ++round) spin(function);
  check(cuCtxSynchronize());
  clock_gettime(CLOCK_MONOTONIC, &stop);
  std::printf("%ld\n", take_difference(start, stop));
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"managed", untimed<true>}, {"plain", untimed<false>}, {"timed", timed}});
}
