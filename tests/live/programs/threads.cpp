// Many threads, and threads that are still at work when main ends.
#include <pthread.h>

#include <array>
#include <atomic>
#include <barrier>
#include <chrono>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "gpu.hpp"

namespace {

constexpr int kThreads = 64, kLaunchesEach = 200;

void many_at_once() {
  std::barrier start(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads.emplace_back([&] {
      start.arrive_and_wait();
      CUfunction scale = start_with("scale");
      CUstream stream = nullptr;
      check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
      const auto before = std::chrono::steady_clock::now();
      for (int launches = 0; launches < kLaunchesEach; ++launches) launch(scale, stream);
      check(cuStreamSynchronize(stream));
      require(std::chrono::steady_clock::now() >= before, "the clock goes forward");
    });
  }
}

// Each log grows past the size from which its next window is mapped early. In a pause, the probe's own thread faults
// that window in.
void long_logs() {
  use_device();  // so that this thread has a small log of its own, and takes over none
  std::array<std::jthread, 3> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      CUfunction scale = start_with("scale");
      for (int launches = 1; launches <= 45'000; ++launches) {
        launch(scale);
        if (launches % 20'000 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(300));
      }
    });
  }
  threads = {};
  int mapped = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) mapped += line.find("/thread.") != std::string::npos ? 1 : 0;
  require(mapped <= 1, "the logs of ended threads are unmapped");
}

// Long enough for the probe's own thread to flush, and for a window to open and close, in the thick of it.
void busy_for_a_second() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([end] {
      while (std::chrono::steady_clock::now() < end) std::thread(run_kernel, "scale").join();
    });
  }
  // From one thread only, since TSan does not see the loader's own lock.
  while (std::chrono::steady_clock::now() < end) dlclose(open_library(std::getenv("OWN_PLUGIN")));
}

// The flag is relaxed, so the loader's lock alone orders the opening before the probe's look at the library.
void opened_by_another_thread() {
  std::atomic<bool> opened{false};
  const std::jthread worker([&opened] {
    while (!opened.load(std::memory_order_relaxed)) std::this_thread::yield();
    run_kernel("scale");
  });
  open_library(std::getenv("OWN_PLUGIN"));
  opened.store(true, std::memory_order_relaxed);
}

void busy_at_exit() {
  static std::atomic<int> launches;
  for (int i = 0; i < 4; ++i) {
    std::thread([] {
      CUfunction scale = start_with("scale");
      for (;; ++launches) launch(scale);
    }).detach();
  }
  while (launches < 1000) std::this_thread::yield();
}

// From then on, /proc/self has neither maps nor an executable.
void main_exits_first() {
  run_kernel("in_main");
  std::thread([main = pthread_self()] {
    pthread_join(main, nullptr);
    run_kernel("after_main");
    std::puts("the last thread is done");
    std::exit(0);  // a real driver's threads would keep the process alive
  }).detach();
  pthread_exit(nullptr);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const int status = play(arguments, {{"many_at_once", many_at_once},
                                      {"long_logs", long_logs},
                                      {"busy_for_a_second", busy_for_a_second},
                                      {"opened_by_another_thread", opened_by_another_thread},
                                      {"busy_at_exit", busy_at_exit},
                                      {"main_exits_first", main_exits_first}});
  std::puts("done");
  return status;
}
