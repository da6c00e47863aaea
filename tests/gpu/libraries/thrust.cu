// Steps a vector many times with Thrust, then sums it. The fault: every step waits for the GPU.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>

#include <chrono>
#include <cstdio>

struct Step {
  __device__ unsigned operator()(unsigned value) const { return value * 3 + 1; }
};

int main() {
#ifdef PLANT
  const auto policy = thrust::cuda::par;
#else
  const auto policy = thrust::cuda::par_nosync;
#endif
  thrust::device_vector<unsigned> values((1 << 26) + 1, 1);
  thrust::transform(values.begin(), values.end(), values.begin(), Step());
  const unsigned first_sum = thrust::reduce(values.begin(), values.end());

  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < 20; ++step) {
    thrust::transform(policy, values.begin(), values.end(), values.begin(), Step());  // planted: hidden-sync
  }
  const unsigned last_sum = thrust::reduce(values.begin(), values.end());
  const auto stop = std::chrono::steady_clock::now();

  std::printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
  std::printf("result: %u %u\n", first_sum, last_sum);
  return first_sum == 4 * values.size() ? 0 : 1;
}
