// Things that a process may do round its CUDA calls. It prints every result, and its argument names what it does.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <string>
#include <thread>
#include <vector>

__global__ void add_one(int* to) { atomicAdd(to, 1); }

void count_to(int launches) {
  int* counter = nullptr;
  int count = 0;
  const cudaError_t allocated = cudaMalloc(&counter, sizeof count);
  cudaMemset(counter, 0, sizeof count);
  for (int i = 0; i < launches; ++i) add_one<<<1, 1>>>(counter);
  const cudaError_t copied = cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost);
  std::printf("%d %d %d %d\n", allocated, copied, cudaGetLastError(), count);
}

void read_clock(int) {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
}

void keep_errno() {
  errno = EDOM;
  read_clock(0);
  std::printf("%d\n", errno);
  count_to(1000);
}

void with_signals() {
  std::signal(SIGALRM, read_clock);
  const itimerval often{{0, 200}, {0, 200}};
  setitimer(ITIMER_REAL, &often, nullptr);
  count_to(1000);
  std::signal(SIGALRM, SIG_IGN);
}

void outlive_main() {
  std::thread([main = pthread_self()] {
    pthread_join(main, nullptr);
    count_to(1000);
    std::exit(0);
  }).detach();
  pthread_exit(nullptr);
}

// A capture that never becomes a graph. Its one launch does not run.
void abandon_capture(const std::string& how) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add_one<<<1, 1, 0, stream>>>(nullptr);
  if (how == "broken_capture") {
    std::printf("%d\n", cudaStreamSynchronize(stream));
    std::printf("%d\n", cudaStreamEndCapture(stream, &graph));
  }
  if (how == "destroyed_capture") std::printf("%d\n", cudaStreamDestroy(stream));
  if (how == "reset_capture") std::printf("%d\n", cudaDeviceReset());
  std::printf("%d\n", cudaDeviceSynchronize());
  cudaGetLastError();
}

int main(int, char** argv) {
  const std::string what = argv[1];
  if (what == "closed_descriptors") closefrom(3);  // before CUDA, which needs its own
  count_to(1);
  if (what == "errno") return keep_errno(), 0;
  if (what == "signals") return with_signals(), 0;
  if (what == "outlive_main") outlive_main();
  if (what == "threads") {
    std::vector<std::thread> threads;
    for (int i = 0; i < 64; ++i) threads.emplace_back(count_to, 100);
    for (std::thread& thread : threads) thread.join();
    return 0;
  }
  if (what == "changed_directory" && chdir("/") != 0) return 1;
  if (what == "dlclose") dlclose(dlopen("libresolv.so.2", RTLD_NOW));
  if (what == "rtld_next") std::printf("%d\n", dlsym(RTLD_NEXT, "clock_gettime") != nullptr);
  if (what == "reset") std::printf("%d\n", cudaDeviceReset());
  if (what.find("_capture") != std::string::npos) abandon_capture(what);
  if (what == "sticky_error") {
    add_one<<<1, 1>>>(nullptr);
    std::printf("%d\n", cudaDeviceSynchronize());
  }
  count_to(1000);
}
