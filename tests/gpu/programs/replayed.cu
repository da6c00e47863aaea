// Kernels for bench and tune. Each scenario checks its own results, and adds a line to the file "runs" if they are
// right.
#include <cooperative_groups.h>
#include <cuda.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "../../live/programs/run_log.hpp"

void require(bool holds, const char* what) {
  if (holds && cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess) return;
  std::printf("failed: %s\n", what);
  std::exit(1);
}

template <class Value>
Value read(const Value* from) {
  Value value{};
  cudaMemcpy(&value, from, sizeof value, cudaMemcpyDefault);
  return value;
}

template <class Value = int>
Value* zeros(std::size_t count = 1) {
  Value* array = nullptr;
  cudaMalloc(&array, count * sizeof(Value));
  cudaMemset(array, 0, count * sizeof(Value));
  return array;
}

__device__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// It takes 200 µs more on any input but the program's own.
__device__ void bump(int* value) {
  if (threadIdx.x != 0 || blockIdx.x != 0) return;
  if (*value != 0) spin(400'000);
  ++*value;
}

struct ByValue {
  char padding[300];
  int* value;
};

__device__ int device_variable;
__managed__ int managed_variable;

#define BUMPS(name) \
  __global__ void name(int* value) { bump(value); }
BUMPS(in_device);
BUMPS(in_pool);
BUMPS(in_virtual);
BUMPS(in_managed);
BUMPS(in_mapped);
BUMPS(in_registered);
BUMPS(in_graph);
BUMPS(in_thread);
BUMPS(after_heap);

__global__ void in_variables(int* count) {
  static int calls;
  bump(&device_variable), bump(&managed_variable), bump(&calls);
  *count = device_variable + managed_variable + calls;
}
__global__ void by_value(ByValue arguments) { bump(arguments.value); }
__global__ void through_pointer(int* const* table) { bump(*table); }
__global__ void cooperative(int* value) {
  cooperative_groups::this_grid().sync();
  bump(value);
}
__global__ void in_cluster(int* value) {
#if __CUDA_ARCH__ >= 900
  if (cooperative_groups::this_cluster().num_blocks() != 2) __trap();
#endif
  bump(value);
}

int* virtual_memory() {
  constexpr std::size_t kBytes = 2 << 20;
  const CUmemLocation here{CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, here};
  const CUmemAccessDesc access{here, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle{};
  CUdeviceptr address = 0;
  cuMemCreate(&handle, kBytes, &properties, 0);
  cuMemAddressReserve(&address, 2 * kBytes, 0, 0, 0);
  cuMemMap(address, kBytes, 0, handle, 0);
  cuMemSetAccess(address, kBytes, &access, 1);
  cuMemsetD8(address, 0, kBytes);
  return reinterpret_cast<int*>(address);
}

void every_memory() {
  alignas(4096) static int registered[1024];
  int *pool, *managed, *mapped, **table = zeros<int*>();
  cudaMallocAsync(&pool, 4, nullptr);
  cudaMemsetAsync(pool, 0, 4);
  cudaMallocManaged(&managed, 4);
  cudaHostAlloc(&mapped, 4, cudaHostAllocMapped);
  *managed = *mapped = 0;
  cudaHostRegister(registered, sizeof registered, cudaHostRegisterMapped);
  std::vector<int*> all = {zeros(),    pool,    virtual_memory(), managed, mapped,
                           registered, zeros(), zeros(),          zeros(), zeros()};
  cudaMemcpy(table, &all[7], sizeof(int*), cudaMemcpyHostToDevice);

  cudaStream_t stream;
  cudaStreamCreate(&stream);
  in_device<<<1, 1, 0, cudaStreamPerThread>>>(all[0]);
  in_pool<<<1, 1>>>(all[1]);
  in_virtual<<<1, 1, 0, stream>>>(all[2]);
  in_managed<<<1, 1>>>(all[3]);
  in_mapped<<<1, 1>>>(all[4]);
  in_registered<<<1, 1>>>(all[5]);
  by_value<<<1, 1>>>({{}, all[6]});
  through_pointer<<<1, 1>>>(table);
  void* arguments[] = {&all[8]};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(cooperative), 8, 64, arguments);
  cudaLaunchAttribute pair{cudaLaunchAttributeClusterDimension};
  pair.val.clusterDim = {2, 1, 1};
  int has_clusters = 0;
  cudaDeviceGetAttribute(&has_clusters, cudaDevAttrClusterLaunch, 0);
  const cudaLaunchConfig_t config{4, 32, 0, nullptr, &pair, static_cast<unsigned>(has_clusters)};
  cudaLaunchKernelEx(&config, in_cluster, all[9]);
  int* count = zeros();
  in_variables<<<1, 1>>>(count);
  require(read(count) == 3, "variables");
  for (int* value : all) require(read(value) == 1, "each is raised once");
}

__global__ void uses_heap(int** out) { **out = 0, *out = static_cast<int*>(malloc(4)); }
__device__ int poll(volatile int* flag) {
  for (const long long start = clock64(); *flag == 0 && clock64() - start < 8'000'000'000;) {
  }
  return *flag;
}
__global__ void polls_volatile(volatile int* flag, int* seen) { *seen = poll(flag); }
__global__ void polls_unannounced(int* flag, int* seen) { *seen = poll(flag); }

void unsafe() {
  int *flags, *seen = zeros(5), **pointer = zeros<int*>();
  cudaHostAlloc(&flags, 12, cudaHostAllocMapped);
  flags[0] = flags[1] = flags[2] = 0;
  polls_volatile<<<1, 1>>>(flags, seen);
  flags[0] = 1;
  require(read(seen) == 1, "the first flag");
  polls_unannounced<<<1, 1>>>(flags + 1, seen + 1);
  usleep(2000);
  flags[1] = 1;
  require(read(seen + 1) == 1, "the second flag");

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  in_graph<<<1, 1, 0, stream>>>(seen + 2);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  cudaGraphLaunch(ready, stream);
  std::thread([&] { in_thread<<<1, 1>>>(flags + 2); }).join();
  in_device<<<1, 1>>>(seen + 3);

  int* spare = zeros();
  cudaMemcpy(pointer, &spare, sizeof spare, cudaMemcpyHostToDevice);
  uses_heap<<<1, 1>>>(pointer);
  after_heap<<<1, 1>>>(seen + 4);
  require(read(seen + 2) == 1 && read(seen + 3) == 1 && read(seen + 4) == 1 && flags[2] == 1, "each is raised once");
}

// Another thread keeps counting on the GPU while this one's launch is replayed.
__global__ void count_up(int* count) { ++*count; }

void busy_neighbour() {
  int *count = zeros(), *value = zeros(), launches = 0;
  std::atomic<bool> started{false}, stop{false};
  std::thread neighbour([&] {
    for (; !stop; ++launches, started = true) count_up<<<1, 1, 0, cudaStreamPerThread>>>(count);
    cudaStreamSynchronize(cudaStreamPerThread);
  });
  while (!started) {
  }
  in_device<<<1, 1>>>(value);
  stop = true;
  neighbour.join();
  require(read(count) == launches && read(value) == 1, "no count is lost");
}

__global__ void number(unsigned* values, std::size_t count, unsigned add) {
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    values[i] += i + add;
}

void nearly_full() {
  constexpr std::size_t kCount = 128 << 20;
  unsigned* values = zeros<unsigned>(kCount);
  number<<<1024, 256>>>(values, kCount, 0);
  std::size_t free = 0, all = 0;
  cudaMemGetInfo(&free, &all);
  zeros<char>(free - (400 << 20));
  number<<<1024, 256>>>(values, kCount / 64, 1);
  require(read(values + 5) == 11 && read(values + kCount - 1) == kCount - 1, "the values");
}

constexpr int kElements = 64 * 15'625;

__global__ void fill(const int* order, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kElements) out[order[i]] = 7;
}
__global__ void unguarded(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }
__global__ void unguarded_managed(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
__global__ void idle(int* values) {
  if (values[threadIdx.x] == 12345) values[0] = 0;
}
__global__ void total(const int* values, float* sum) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kElements / 16) atomicAdd(sum, 1.0F / (1 + values[i]) + 0.3F);
}
__global__ void fragile(int* values) {
  if (blockDim.x == 192 && gridDim.x != 15'625) __trap();
  if (blockDim.x == 384 && gridDim.x != 15'625 && blockIdx.x == 0) spin(8'000'000'000);
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kElements) ++values[i];
}

void tunable() {
  std::vector<int> numbers(kElements);
  std::iota(numbers.begin(), numbers.end(), 0);
  int *order = zeros(kElements), *out = zeros(kElements);
  cudaMemcpy(order, numbers.data(), kElements * sizeof(int), cudaMemcpyHostToDevice);
  fill<<<15'625, 64>>>(order, out);  // a warm-up
  fill<<<15'625, 64>>>(order, out);
  unguarded<<<15'625, 64>>>(out);
  int* managed;
  cudaMallocManaged(&managed, kElements * sizeof(int));
  unguarded_managed<<<15'625, 64>>>(managed);
  idle<<<1, 64>>>(out);
  total<<<977, 64>>>(order, zeros<float>());
  fragile<<<15'625, 64>>>(out);
  require(read(out + kElements - 1) == 15, "the last value");
}

int main(int, char** arguments) {
  const std::map<std::string, void (*)()> scenarios = {{"every_memory", every_memory},
                                                       {"unsafe", unsafe},
                                                       {"busy_neighbour", busy_neighbour},
                                                       {"nearly_full", nearly_full},
                                                       {"tunable", tunable}};
  scenarios.at(arguments[1])();
  std::puts("right");
  std::FILE* runs = std::fopen(run_log("runs"), "a");
  std::fputs("right\n", runs);
  return std::fclose(runs);
}
