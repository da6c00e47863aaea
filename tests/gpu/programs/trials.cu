// Programs to try fixes on, chosen by the first argument. The tests find a line by its comment.
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

using Clock = std::chrono::steady_clock;

__global__ void add(int* total, int amount, long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
  *total += amount;
}

int download(const int* total) {
  int value = 0;
  cudaMemcpy(&value, total, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

void print_time(Clock::duration time) {
  std::printf("took %.6f ms\n", std::chrono::duration<double, std::milli>(time).count());
}

int tiny_launches(int* total) {
  const auto start = Clock::now();
  for (int i = 0; i < 20000; ++i) {
    add<<<1, 1>>>(total, 1, 0);
    cudaDeviceSynchronize();  // the wait in the loop
  }
  const auto stop = Clock::now();
  print_time(stop - start);
  add<<<1, 1>>>(total, 0, 0);
  cudaDeviceSynchronize();  // the wait that costs little
  add<<<1, 1>>>(total, 0, 0);
  std::printf("result: %d\n", download(total));
  return 0;
}

int wrong_timer(int* total) {
  const auto start = Clock::now();
  add<<<1, 1>>>(total, 1, 40'000'000);
  const auto stop = Clock::now();  // the early read
  print_time(stop - start);
  std::printf("result: %d\n", download(total));
  return 0;
}

// The file is emptied first, so a run that gets no input leaves no sum behind.
int sum_of_input(int* total, const char* path) {
  std::FILE* file = std::fopen(path, "w");
  if (file == nullptr) return 1;
  for (int amount = 0; std::scanf("%d", &amount) == 1;) {
    add<<<1, 1>>>(total, amount, 0);
    cudaDeviceSynchronize();  // the wait after each number
  }
  const int sum = download(total);
  std::fprintf(file, "%d\n", sum);
  std::printf("result: %d\n", sum);
  return std::fclose(file);
}

// In hundredths of a second, by a clock that no probe sees.
long ticks() { return syscall(SYS_times, nullptr); }

int unseen_clock(int* total) {
  add<<<1, 1>>>(total, 1, 0);
  cudaDeviceSynchronize();  // the harmless wait
  add<<<1, 1>>>(total, 1, 200'000'000);
  const long before = ticks();
  cudaDeviceSynchronize();  // the observed wait
  const long after = ticks();
  add<<<1, 1>>>(total, 1, 0);
  std::printf("the kernel had %s\n", after - before > 4 ? "ended" : "begun");
  std::printf("result: %d\n", download(total));
  return 0;
}

int main(int, char** argv) {
  const std::string scenario = argv[1];
  int* total;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  add<<<1, 1>>>(total, 0, 0);
  if (download(total) != 0) return 1;

  if (scenario == "tiny_launches") return tiny_launches(total);
  if (scenario == "wrong_timer") return wrong_timer(total);
  if (scenario == "sum_of_input") return sum_of_input(total, argv[2]);
  if (scenario == "unseen_clock") return unseen_clock(total);
  return 1;
}
