// Question 4, repaired: CUDA starts and both kernels run once before any timer, so the two times can be compared.
#include <chrono>
#include <cstdio>

using std::chrono::steady_clock;

__global__ void count(unsigned* total, int n) {
  volatile unsigned x = 0;
  for (int i = 0; i < n; ++i) x = x + 1;
  *total = x;
}

__global__ void count_unless_aborted(const volatile int* abort_flag, unsigned* total, int n) {
  __shared__ int aborted;
  if (threadIdx.x == 0) aborted = *abort_flag;
  __syncthreads();
  if (aborted) return;
  volatile unsigned x = 0;
  for (int i = 0; i < n; ++i) x = x + 1;
  *total = x;
}

int main() {
  const int blocks = 8192, n = 1000;
  unsigned* total;
  int* abort_flag;
  cudaMalloc(&total, sizeof(unsigned));
  cudaHostAlloc(&abort_flag, sizeof(int), cudaHostAllocMapped);
  *abort_flag = 0;

  count<<<blocks, 1024>>>(total, n);
  count_unless_aborted<<<blocks, 1024>>>(abort_flag, total, n);
  cudaDeviceSynchronize();

  auto plain_start = steady_clock::now();
  count<<<blocks, 1024>>>(total, n);
  cudaDeviceSynchronize();
  auto plain_stop = steady_clock::now();

  auto flag_start = steady_clock::now();
  count_unless_aborted<<<blocks, 1024>>>(abort_flag, total, n);
  cudaDeviceSynchronize();
  auto flag_stop = steady_clock::now();

  printf("plain:     %.1f ms\n", std::chrono::duration<double, std::milli>(plain_stop - plain_start).count());
  printf("with flag: %.1f ms\n", std::chrono::duration<double, std::milli>(flag_stop - flag_start).count());
  return 0;
}
