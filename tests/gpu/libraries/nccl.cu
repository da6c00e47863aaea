// Times an all-reduce with one rank. The fault: a last one is downloaded with nothing to order the copy after it.
#include <nccl.h>

#include <chrono>
#include <cstdio>
#include <vector>

int main() {
  const int count = 1 << 20;
  const std::size_t bytes = count * sizeof(int);
  const std::vector<int> sevens(count, 7);
  std::vector<int> sums(count);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  int *sent, *received;
  cudaMalloc(&sent, bytes);
  cudaMalloc(&received, bytes);
  cudaMemcpyAsync(sent, sevens.data(), bytes, cudaMemcpyHostToDevice, stream);
  const int device = 0;
  ncclComm_t communicator;
  if (const ncclResult_t error = ncclCommInitAll(&communicator, 1, &device)) {
    std::fprintf(stderr, "%s: %s\n", ncclGetErrorString(error), ncclGetLastError(nullptr));
    return 1;
  }
  ncclAllReduce(sent, received, count, ncclInt, ncclSum, communicator, stream);
  cudaStreamSynchronize(stream);

  const auto start = std::chrono::steady_clock::now();
  ncclAllReduce(sent, received, count, ncclInt, ncclSum, communicator, stream);
  cudaStreamSynchronize(stream);
  const auto stop = std::chrono::steady_clock::now();

  ncclAllReduce(sent, received, count, ncclInt, ncclSum, communicator, stream);
#ifndef PLANT
  cudaStreamSynchronize(stream);
#endif
  cudaMemcpy(sums.data(), received, bytes, cudaMemcpyDeviceToHost);  // planted: missing-sync
  ncclCommDestroy(communicator);
  std::printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
  std::printf("result: %d %d\n", sums.front(), sums.back());
  return sums == sevens ? 0 : 1;
}
