// The examples of docs/mistakes.md. The arguments are a rule, and `wrong` or `right`.
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <string>

using Clock = std::chrono::steady_clock;

constexpr int kBlocks = 1024, kThreads = 256, kCount = kBlocks * kThreads, kBytes = kCount * sizeof(float);

bool right;
float *x, result[kCount];
cudaStream_t s;

__global__ void scale(float* values, int rounds = 200'000) {
  float& value = values[blockIdx.x * blockDim.x + threadIdx.x];
  for (int i = 0; i < rounds; ++i) value = value * 0.5F + 1;
}
__global__ void scale_rows(float* values, int first) { values[(first + blockIdx.x) % kBlocks * kThreads] *= 2; }
__global__ void scale_all(float* values) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCount; i += gridDim.x * blockDim.x) values[i] *= 2;
}

void download() { cudaMemcpy(result, x, kBytes, cudaMemcpyDeviceToHost); }

void warm_up() {
  scale<<<kBlocks, kThreads>>>(x);
  download();
}

void time_a_launch(bool waits, int rounds = 200'000) {
  const auto start = Clock::now();
  scale<<<kBlocks, kThreads>>>(x, rounds);
  if (waits) cudaDeviceSynchronize();
  const auto took = Clock::now() - start;
  std::printf("%ld\n", static_cast<long>(took.count()));
}

void timer_misses_gpu_work() {
  warm_up();
  time_a_launch(right);
}

void timer_includes_earlier_work() {
  scale<<<kBlocks, kThreads>>>(x, 2'000'000);
  if (right) cudaDeviceSynchronize();
  time_a_launch(true);
}

void timer_includes_startup() {
  if (right) warm_up();
  time_a_launch(true, 1);
}

void timer_counts_cpu_time() {
  warm_up();
  cudaEvent_t done;
  cudaEventCreateWithFlags(&done, cudaEventBlockingSync);
  const clockid_t which = right ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;
  timespec start, stop;
  clock_gettime(which, &start);
  scale<<<kBlocks, kThreads>>>(x, 2'000'000);
  cudaEventRecord(done);
  cudaEventSynchronize(done);
  clock_gettime(which, &stop);
  printf("time: %ld ns\n", (stop.tv_sec - start.tv_sec) * 1'000'000'000 + stop.tv_nsec - start.tv_nsec);
}

void events_miss_gpu_work() {
  warm_up();
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start, right ? s : nullptr);
  scale<<<kBlocks, kThreads, 0, s>>>(x);
  cudaEventRecord(stop, right ? s : nullptr);
  cudaEventSynchronize(stop);
  float ms;
  cudaEventElapsedTime(&ms, start, stop);
  if (!right) cudaStreamSynchronize(s);  // or the last download would be a second mistake
}

void missing_sync() {
  float* pinned;
  cudaMallocHost(&pinned, kBytes);
  cudaMemcpyAsync(pinned, x, kBytes, cudaMemcpyDeviceToHost, s);
  if (right) cudaStreamSynchronize(s);
  std::printf("%f\n", pinned[0]);
}

void launch_failed() { scale<<<right ? 16 : 1, right ? 256 : 4096>>>(x, 1); }

void kernel_crashed() { scale<<<kBlocks, kThreads>>>(right ? x : nullptr); }

void redundant_sync() {
  scale<<<kBlocks, kThreads>>>(x);
  if (!right) cudaDeviceSynchronize();
  scale<<<kBlocks, kThreads>>>(x);
}

void hidden_sync() {
  float* t;
  if (right) cudaMalloc(&t, kBytes);
  for (int i = 0; i < 20; ++i) {
    if (!right) cudaMalloc(&t, kBytes);
    scale<<<kBlocks, kThreads>>>(t);
    if (!right) cudaFree(t);
  }
  if (right) cudaFree(t);
}

void launch_bound() {
  if (right) return scale_rows<<<100'000, kThreads>>>(x, 0);
  for (int row = 0; row < 100'000; ++row) scale_rows<<<1, kThreads>>>(x, row);
}

void gpu_starved() {
  for (int i = 0; i < 120; ++i) {
    if (!right) usleep(8000);
    cudaMemcpy(x, result, kBytes, cudaMemcpyHostToDevice);
    scale<<<kBlocks, kThreads>>>(x, 1'500'000);
    if (right) usleep(8000);
    download();
  }
}

void underfilled_gpu() { scale_all<<<right ? kBlocks : 1, kThreads>>>(x); }

int main(int, char** argv) {
  const std::string rule = argv[1];
  right = std::string(argv[2]) == "right";
  cudaMalloc(&x, kBytes);
  cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
  if (rule == "timer-misses-gpu-work") timer_misses_gpu_work();
  if (rule == "timer-includes-earlier-work") timer_includes_earlier_work();
  if (rule == "timer-includes-startup") timer_includes_startup();
  if (rule == "timer-counts-cpu-time") timer_counts_cpu_time();
  if (rule == "events-miss-gpu-work") events_miss_gpu_work();
  if (rule == "missing-sync") missing_sync();
  if (rule == "launch-failed") launch_failed();
  if (rule == "kernel-crashed") kernel_crashed();
  if (rule == "redundant-sync") redundant_sync();
  if (rule == "hidden-sync") hidden_sync();
  if (rule == "launch-bound") launch_bound();
  if (rule == "gpu-starved") gpu_starved();
  if (rule == "underfilled-gpu") underfilled_gpu();
  download();
}
