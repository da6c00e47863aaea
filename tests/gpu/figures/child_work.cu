// nvcc -g -arch=sm_90 -rdc=true child_work.cu -lcudadevrt;  kerntime compare './child_work' './child_work child'
// Both spin for 500 us. The second does so in a child kernel, and is slower by events.
#include <cstdio>
__device__ void wait_500us() {
  long a, b;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(a));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(b));
  while (b - a < 500'000);
}
__global__ void child() { wait_500us(); }
__global__ void work(bool by_child) {
  if (by_child)
    child<<<1, 1, 0, cudaStreamFireAndForget>>>();
  else
    wait_500us();
}
int main(int argc, char**) {
  cudaEvent_t a, b;
  cudaEventCreate(&a), cudaEventCreate(&b);
  for (int i = 0; i < 21; ++i) {
    if (i == 1) cudaEventRecord(a);
    work<<<1, 1>>>(argc > 1);
  }
  cudaEventRecord(b), cudaEventSynchronize(b);
  float ms;
  cudaEventElapsedTime(&ms, a, b);
  printf("%.1f us a launch, by events\n", ms * 50);
}
