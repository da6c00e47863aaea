// One in-place add over 64 Mi floats, in several shapes. The truth is the events' time for 50 launches in a row, over
// 50, which includes the gaps and so is an upper bound. Compare with: kerntime bench --warm -- ./block_overhead once
#include <algorithm>
#include <cstdio>

const int kCount = 1 << 26;
template <int kBlock>
__global__ void add_one(float* v) {
  v[blockIdx.x * kBlock + threadIdx.x] += 1;
}
__global__ void add_strided(float* v) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCount; i += gridDim.x * blockDim.x) v[i] += 1;
}
__global__ void add_four(float4* v) {
  float4& x = v[blockIdx.x * 128 + threadIdx.x];
  x = {x.x + 1, x.y + 1, x.z + 1, x.w + 1};
}
__global__ void count(unsigned long long* hits) {
  if ((blockIdx.x * 1024ULL + threadIdx.x) % 100000007 == 0) atomicAdd(hits, 1);
}

template <class Launch>
void truth(const char* name, int repeats, Launch launch) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  float ms[3];
  launch();
  for (float& each : ms) {
    cudaEventRecord(start);
    for (int i = 0; i < repeats; ++i) launch();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&each, start, stop);
  }
  std::sort(ms, ms + 3);
  printf("time: %-14s %8.1f us\n", name, ms[1] * 1000 / repeats);
}

int main(int argc, char**) {
  float* v;
  cudaMalloc(&v, kCount * 4UL);
  cudaMemset(v, 0, kCount * 4UL);
  const int repeats = argc > 1 ? 1 : 50;
  truth("add_one<128>", repeats, [&] { add_one<128><<<kCount / 128, 128>>>(v); });
  truth("add_one<256>", repeats, [&] { add_one<256><<<kCount / 256, 256>>>(v); });
  truth("add_one<512>", repeats, [&] { add_one<512><<<kCount / 512, 512>>>(v); });
  truth("add_one<1024>", repeats, [&] { add_one<1024><<<kCount / 1024, 1024>>>(v); });
  truth("add_strided", repeats, [&] { add_strided<<<132 * 8, 256>>>(v); });
  truth("add_four", repeats, [&] { add_four<<<kCount / 512, 128>>>((float4*)v); });
  truth("count", repeats, [&] { count<<<1 << 17, 1024>>>((unsigned long long*)v); });
}
