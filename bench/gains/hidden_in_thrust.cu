// hidden-sync: each thrust::transform waits, so the host's work cannot overlap it. The fix passes par_nosync.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include "workload.hpp"

struct Step {
  unsigned input;
  __device__ unsigned operator()(unsigned value) const { return value * 3 + input; }
};

int main() {
#ifdef FIXED
  const auto policy = thrust::cuda::par_nosync;
#else
  const auto policy = thrust::cuda::par;
#endif
  const int count = 1 << 25;
  unsigned* state = zeros(count);
  thrust::transform(policy, state, state + count, state, Step{1});

  return time_in_turns(state, nullptr, [&] {
    unsigned input = 1;
    for (int step = 0; step < 300; ++step) {
      input = host_work(input, 40);
      thrust::transform(policy, state, state + count, state, Step{input});
    }
    return download(state);
  });
}
