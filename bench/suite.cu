// Many small cases, each in an NVTX range of its own.
//
//   suite mixed COUNT      kernels that are bound by memory, by arithmetic, and by the timer
//   suite known COUNT P    only the last two kinds, with P percent more work
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <string>

__global__ void scale(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 1.5F; }

__global__ void iterate(float* values, int rounds) {
  float value = threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < rounds; ++i) value = value * 0.5F + 1;
  values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void wait_for(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

int main(int count, char** arguments) {
  const int kinds = std::string(arguments[1]) == "mixed" ? 3 : 2;
  const int percent = 100 + (count > 3 ? std::atoi(arguments[3]) : 0);
  float* values;
  cudaMalloc(&values, 8 << 20);
  cudaMemset(values, 1, 8 << 20);
  for (int i = 0; i < std::atoi(arguments[2]); ++i) {
    // Numbered ranges would count as one series.
    nvtxRangePushA(std::string{static_cast<char>('a' + i / 26), static_cast<char>('a' + i % 26)}.c_str());
    if (i % kinds == 0) iterate<<<128, 128>>>(values, (12 + i / 8) * percent);
    if (i % kinds == 1) wait_for<<<1, 1>>>((200 + 2 * i) * percent);
    if (i % kinds == 2) scale<<<100 + 40 * i, 256>>>(values);
    nvtxRangePop();
  }
  return cudaDeviceSynchronize();
}
