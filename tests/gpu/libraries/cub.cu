// Times a CUB sum with events. The fault: the events are on another stream than the sum.
#include <cstdio>
#include <cub/device/device_reduce.cuh>
#include <vector>

int main() {
  const int count = 1 << 22;
  const std::vector<int> threes(count, 3);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
#ifdef PLANT
  const cudaStream_t timed_stream = nullptr;
#else
  const cudaStream_t timed_stream = stream;
#endif
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  int *values, *sum, *host_sum;
  cudaMalloc(&values, count * sizeof(int));
  cudaMalloc(&sum, sizeof(int));
  cudaMallocHost(&host_sum, 4096);
  cudaMemcpyAsync(values, threes.data(), count * sizeof(int), cudaMemcpyHostToDevice, stream);
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
  cub::DeviceReduce::Sum(scratch, scratch_bytes, values, sum, count, stream);
  cudaMalloc(&scratch, scratch_bytes);
  cub::DeviceReduce::Sum(scratch, scratch_bytes, values, sum, count, stream);
  cudaStreamSynchronize(stream);

  cudaEventRecord(start, timed_stream);
  cub::DeviceReduce::Sum(scratch, scratch_bytes, values, sum, count, stream);
  cudaEventRecord(stop, timed_stream);
  cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);  // planted: events-miss-gpu-work

  cudaMemcpyAsync(host_sum, sum, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  std::printf("time: %.3f ms\nresult: %d\n", milliseconds, *host_sum);
  return *host_sum == 3 * count ? 0 : 1;
}
