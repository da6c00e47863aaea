// Programs that each lose time in one way, and are mended by hand if `fixed` follows their name. Each prints the time
// from its first GPU work to its last wait, with the fix's own set-up inside.
#include <chrono>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

constexpr int kCount = 1 << 22, kBytes = kCount * 4, kBlocks = kCount / 256;
bool fixed = false;
unsigned *values, *other;

__global__ void add(unsigned* to, int count, unsigned step) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count) to[i] += step;
}
__global__ void mix(const unsigned* from, unsigned* to, int count) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count) to[i] = from[i] * 3 + from[(i + 1) % count];
}
__global__ void churn(unsigned* to, int rounds) {
  unsigned x = to[threadIdx.x];
  for (int round = 0; round < rounds; ++round) x = x * x + round;
  to[threadIdx.x] = x;
}

// Runs `rounds` of the launches, or of a graph that holds `together` rounds.
template <class Launches>
void repeat(int rounds, int together, Launches launches) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  if (!fixed) {
    for (int round = 0; round < rounds; ++round) launches(stream);
    return;
  }
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int round = 0; round < together; ++round) launches(stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  for (int round = 0; round < rounds; round += together) cudaGraphLaunch(ready, stream);
}

void one_kernel_again() {
  repeat(50'000, 100, [](cudaStream_t stream) { add<<<4, 256, 0, stream>>>(values, 1024, 1); });
}

void two_buffers_in_turn() {
  repeat(25'000, 50, [](cudaStream_t stream) {
    mix<<<16, 256, 0, stream>>>(values, other, 4096);
    mix<<<16, 256, 0, stream>>>(other, values, 4096);
  });
}

void a_launch_for_each_row() {
  repeat(200, 1, [](cudaStream_t stream) {
    for (int row = 0; row < 300; ++row) add<<<2, 256, 0, stream>>>(values + row * 512, 512, row);
  });
}

void uploads() {
  static std::vector<unsigned> host(kCount, 1);
  if (fixed) cudaHostRegister(host.data(), kBytes, 0);
  for (int round = 0; round < 100; ++round) {
    cudaMemcpy(other, host.data(), kBytes, cudaMemcpyHostToDevice);
    mix<<<kBlocks, 256>>>(other, values, kCount);
  }
}

void uploads_in_parts() {
  static std::vector<unsigned> host(kCount, 1);
  if (fixed) cudaHostRegister(host.data(), kBytes, 0);
  for (int round = 0; round < 600; ++round) {
    cudaMemcpy(other, &host[round % 4 * (kCount / 4)], kBytes / 4, cudaMemcpyHostToDevice);
    mix<<<kBlocks / 4, 256>>>(other, values, kCount / 4);
  }
}

void downloads() {
  static std::vector<unsigned> host(kCount, 1);
  if (fixed) cudaHostRegister(host.data(), kBytes, 0);
  for (int round = 0; round < 100; ++round) {
    add<<<kBlocks, 256>>>(values, kCount, host[round]);
    cudaMemcpy(host.data(), values, kBytes, cudaMemcpyDeviceToHost);
  }
}

void scratch_in_each_round() {
  unsigned* scratch;
  if (fixed) cudaMalloc(&scratch, kBytes);
  for (int round = 0; round < 600; ++round) {
    if (!fixed) cudaMalloc(&scratch, kBytes);
    mix<<<kBlocks, 256>>>(values, scratch, kCount);
    mix<<<kBlocks, 256>>>(scratch, values, kCount);
    if (!fixed) cudaFree(scratch);
  }
}

void pinned_buffer_in_each_round() {
  unsigned* staging;
  if (fixed) cudaMallocHost(&staging, kBytes / 4);
  for (int round = 0; round < 100; ++round) {
    if (!fixed) cudaMallocHost(&staging, kBytes / 4);
    for (int i = 0; i < 1024; ++i) staging[i] = i + round;
    cudaMemcpy(other, staging, 4096, cudaMemcpyHostToDevice);
    mix<<<4, 256>>>(other, values, 1024);
    cudaMemcpy(staging, values, 4096, cudaMemcpyDeviceToHost);
    if (!fixed) cudaFreeHost(staging);
  }
}

void prefetch(const void* memory, size_t bytes) {
#if CUDART_VERSION >= 13000
  cudaMemPrefetchAsync(memory, bytes, {cudaMemLocationTypeDevice, 0}, 0);
#else
  cudaMemPrefetchAsync(memory, bytes, 0);
#endif
}

void managed_inputs() {
  constexpr int kInputs = 24;
  unsigned* inputs[kInputs];
  for (unsigned*& input : inputs) {
    cudaMallocManaged(&input, kBytes / 2);
    for (int i = 0; i < kCount / 2; i += 1024) input[i] = i;
  }
  for (unsigned* input : inputs) {
    if (fixed) prefetch(input, kBytes / 2);
    mix<<<kBlocks / 2, 256>>>(input, values, kCount / 2);
  }
}

void counter_in_the_default_stream() {
  cudaStream_t streams[4], own = nullptr;
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  if (fixed) cudaStreamCreate(&own);
  for (int round = 0; round < 200; ++round) {
    churn<<<1, 256, 0, streams[round % 4]>>>(values + round % 4 * 256, 200'000);
    add<<<1, 32, 0, own>>>(other, 32, 1);
  }
}

void memset_in_the_default_stream() {
  cudaStream_t streams[2], own = nullptr;
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  if (fixed) cudaStreamCreate(&own);
  for (int round = 0; round < 200; ++round) {
    churn<<<1, 256, 0, streams[round % 2]>>>(values + round % 2 * 256, 200'000);
    cudaMemsetAsync(other, round, 4096, own);
  }
}

#define PROGRAM(name) \
  { #name, name }
const std::map<std::string, void (*)()> kPrograms = {PROGRAM(one_kernel_again),
                                                     PROGRAM(two_buffers_in_turn),
                                                     PROGRAM(a_launch_for_each_row),
                                                     PROGRAM(uploads),
                                                     PROGRAM(uploads_in_parts),
                                                     PROGRAM(downloads),
                                                     PROGRAM(scratch_in_each_round),
                                                     PROGRAM(pinned_buffer_in_each_round),
                                                     PROGRAM(managed_inputs),
                                                     PROGRAM(counter_in_the_default_stream),
                                                     PROGRAM(memset_in_the_default_stream)};

int main(int count, char** arguments) {
  if (count == 1) {
    for (const auto& [name, program] : kPrograms) std::puts(name.c_str());
    return 0;
  }
  fixed = count > 2;
  cudaMalloc(&values, kBytes), cudaMalloc(&other, kBytes);
  cudaMemset(values, 1, kBytes), cudaMemset(other, 1, kBytes);
  add<<<1, 32>>>(values, 32, 1), mix<<<1, 32>>>(values, other, 32), churn<<<1, 32>>>(values, 1);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  kPrograms.at(arguments[1])();
  cudaDeviceSynchronize();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  unsigned first[2];
  cudaMemcpy(first, values, sizeof first, cudaMemcpyDeviceToHost);
  std::printf("time: all %.3f ms\nresult %u %u %d\n", time.count(), first[0], first[1], cudaGetLastError());
}
