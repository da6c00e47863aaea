// Loops of which only a window is recorded.
#include <cudaProfiler.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "gpu.hpp"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void spin(CUfunction function, unsigned microseconds) {
  check(cuLaunchKernel(function, 64, 1, 1, 256, 1, 1, microseconds, nullptr, nullptr, nullptr));
}

void run_kernel_times(const char* name, int times) {
  CUfunction function = kernel(name);
  for (int time = 0; time < times; ++time) launch(function);
  check(cuCtxSynchronize());
}

// It goes on, launching now and then, until the test makes this file.
void until_told() {
  CUfunction function = kernel("later");
  for (int round = 0; round < 3000 && access("stop", F_OK) != 0; ++round) {
    launch(function);
    std::this_thread::sleep_for(10ms);
  }
  std::puts(access("stop", F_OK) == 0 ? "told to stop" : "gave up");
}

void profiled() {
  use_device();
  run_kernel_times("before", 3);
  for (const char* name : {"inside", "second_time"}) {
    check(cuProfilerStart());
    run_kernel_times(name, 5);
    check(cuProfilerStop());
  }
}

void ranges() {
  use_device();
  nvtxRangePushA("epoch");
  run_kernel_times("before", 3);
  const nvtxRangeId_t started = nvtxRangeStartA("started");
  nvtxRangePushA("step");
  nvtxRangePushA("forward");
  run_kernel_times("forward", 2);
  nvtxRangePop();
  run_kernel_times("backward", 4);
  nvtxRangePop();
  run_kernel_times("between", 1);
  nvtxRangeEnd(started);
  run_kernel_times("after", 1);
  nvtxRangePop();
}

// Right timers, with work between them that needs none. The window opens at the `opening`th place in the loop.
void timed_loop(bool waits) {
  const char* chosen = std::getenv("OPENING");
  require(chosen != nullptr, "OPENING is set");
  const int opening = static_cast<int>(std::strtol(chosen, nullptr, 10));
  CUfunction function = start_with("spin");
  CUevent first = nullptr;
  CUevent second = nullptr;
  check(cuEventCreate(&first, 0));
  check(cuEventCreate(&second, 0));
  int places = 0;
  const auto next = [&] {
    if (places++ == opening) check(cuProfilerStart());
  };
  for (int step = 0; step < 6; ++step) {
    next(), spin(function, 2000);
    next(), check(cuCtxSynchronize());
    next();
    const auto start = Clock::now();
    next(), spin(function, 100);  // or the clock would have the same work as the events, and time launching
    check(cuEventRecord(first, nullptr));
    next(), spin(function, 2000);
    next(), check(cuEventRecord(second, nullptr));
    next();
    if (waits) check(cuCtxSynchronize());
    next();
    const auto stop = Clock::now();  // @stop
    next(), check(cuEventSynchronize(second));
    float milliseconds = 0;
    next(), check(cuEventElapsedTime(&milliseconds, first, second));
    require((stop - start).count() > 0, "time passes");
  }
}

// The first wait is there for work that the window does not show, and orders it before the other stream's.
void waits_for_earlier_work() {
  CUfunction function = start_with("spin");
  CUstream other = nullptr;
  check(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
  spin(function, 1000);
  check(cuProfilerStart());
  launch(kernel("aside"), other);
  check(cuCtxSynchronize());  // @for_earlier_work
  launch(kernel("reads_it"), other);
  check(cuCtxSynchronize());
}

void opens_behind_a_backlog() {
  CUfunction function = start_with("spin");
  for (int time = 0; time < 5; ++time) spin(function, 20'000);
  check(cuProfilerStart());
  run_kernel_times("inside", 1);
}

void waits_in_a_loop() {
  CUfunction function = start_with("scale");
  for (int step = 0; step < 20; ++step) {
    if (step == 5) check(cuProfilerStart());
    launch(function);
    check(cuCtxSynchronize());  // @in_loop
  }
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments,
              {{"profiled", profiled},
               {"profiled_then_goes_on", [] { profiled(), until_told(); }},
               {"goes_on", [] { use_device(), run_kernel_times("before", 3), until_told(); }},
               {"ranges", ranges},
               {"right_timers", [] { timed_loop(true); }},
               {"wrong_timer", [] { timed_loop(false); }},
               {"waits_for_earlier_work", waits_for_earlier_work},
               {"opens_behind_a_backlog", opens_behind_a_backlog},
               {"waits_in_a_loop", waits_in_a_loop},
               {"many_launches", [] { use_device(), run_kernel_times("scale", 200'000), std::puts("done"); }}});
}
