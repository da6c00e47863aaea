// Question 2, with the wait: the timer is right now, and my kernel is several times slower than Thrust. Why?
#include <thrust/device_vector.h>
#include <thrust/replace.h>

#include <chrono>
#include <cstdio>

using std::chrono::steady_clock;

__global__ void swap_value(int* values, int n, int from, int to) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    if (values[i] == from) values[i] = to;
  }
}

int main() {
  const int n = 10000000;
  thrust::device_vector<int> values(n, 0);
  int* raw = thrust::raw_pointer_cast(values.data());

  // Run both once, so that neither pays for loading.
  thrust::replace(values.begin(), values.end(), 0, 1);
  swap_value<<<30, 768>>>(raw, n, 1, 2);
  cudaDeviceSynchronize();

  auto thrust_start = steady_clock::now();
  thrust::replace(values.begin(), values.end(), 2, 3);
  auto thrust_stop = steady_clock::now();

  auto start = steady_clock::now();
  swap_value<<<30, 768>>>(raw, n, 3, 4);
  cudaDeviceSynchronize();
  auto stop = steady_clock::now();

  printf("thrust: %.1f us\n", std::chrono::duration<double, std::micro>(thrust_stop - thrust_start).count());
  printf("mine:   %.1f us\n", std::chrono::duration<double, std::micro>(stop - start).count());
  printf("last value: %d\n", static_cast<int>(values[n - 1]));
  return 0;
}
