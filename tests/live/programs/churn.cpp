// Loads that strain the logs: polls, short threads and short processes.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <fstream>
#include <string>
#include <thread>

#include "gpu.hpp"

namespace {

using Clock = std::chrono::steady_clock;

int count = 0;  // the second argument

CUevent event_after_spin(unsigned microseconds) {
  CUevent event = nullptr;
  check(cuEventCreate(&event, 0));
  check(cuLaunchKernel(kernel("spin"), 64, 2, 1, 256, 1, 1, microseconds, nullptr, nullptr, nullptr));
  check(cuEventRecord(event, nullptr));
  return event;
}

CUevent event_in_an_hour() { return event_after_spin(3'600'000'000); }

bool is_done(CUevent event) { return cuEventQuery(event) == CUDA_SUCCESS; }

void polls_between_launches() {
  CUfunction scale = start_with("scale");
  CUevent event = event_in_an_hour();
  for (int i = 0; i < count; ++i) {
    launch(scale);
    for (int polls = 0; polls < 3; ++polls) require(!is_done(event), "the poll fails");
  }
}

// Two polls fail and one succeeds, in turns.
void poll_in_turns(bool reads_clock) {
  use_device();
  const std::array events = {event_after_spin(0), event_in_an_hour(), event_in_an_hour()};
  const auto deadline = Clock::now() + std::chrono::hours(1);
  for (int i = 0; i < count; ++i) {
    for (CUevent event : events) is_done(event);
    require(!reads_clock || Clock::now() < deadline, "there is time left");
  }
  launch(kernel("after"));
}

void timer_ends_with_polls() {
  use_device();
  check(cuEventSynchronize(event_after_spin(1)));
  for (int i = 0; i < count; ++i) {
    const auto start = Clock::now();
    const std::array events = {event_after_spin(2000), event_after_spin(2000)};
    for (int done = 0; done < 2;) {
      done = 0;
      for (CUevent event : events) done += is_done(event) ? 1 : 0;
    }
    const auto stop = Clock::now();
    require(stop - start > Clock::duration(), "the clock goes forward");
  }
}

void launches_then_wrong_timer() {
  CUfunction scale = start_with("scale");
  for (int i = 0; i < count; ++i) launch(scale);
  check(cuCtxSynchronize());
  const auto start = Clock::now();
  launch(scale);
  const auto stop = Clock::now();
  require(stop - start >= Clock::duration(), "the clock goes forward");
}

int mapped_logs() {
  int mapped = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) mapped += line.find("/thread.") != std::string::npos ? 1 : 0;
  return mapped;
}

void short_threads() {
  run_kernel("first");
  for (int i = 0; i < count; ++i) std::thread([] { static_cast<void>(Clock::now()); }).join();
  run_kernel("last");
  require(mapped_logs() < 10, "threads share a few logs");
}

// Each thread has a device, a line and a stack size unlike the one before it, and a last destructor that uses CUDA.
void unlike_threads() {
  static pthread_key_t key;
  run_kernel("first");
  pthread_key_create(&key, [](void* /*value*/) { launch(kernel("in_destructor")); });
  const auto on_first = [](void* /*unused*/) -> void* {
    use_device(0);
    check(cuLaunchKernel(kernel("even"), 64, 2, 1, 256, 1, 1, 0, nullptr, nullptr, nullptr));  // @even
    return pthread_setspecific(key, &key), nullptr;
  };
  const auto on_second = [](void* /*unused*/) -> void* {
    use_device(1);
    check(cuLaunchKernel(kernel("odd"), 64, 2, 1, 256, 1, 1, 0, nullptr, nullptr, nullptr));  // @odd
    return pthread_setspecific(key, &key), nullptr;
  };
  for (int i = 0; i < count; ++i) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (1U + i % 3U * 30U) << 20U);  // the largest are unmapped when they end
    pthread_t thread{};
    require(pthread_create(&thread, &attributes, i % 2 == 0 ? +on_first : +on_second, nullptr) == 0, "a new thread");
    pthread_join(thread, nullptr);
  }
}

void short_processes() {
  for (int i = 0; i < count; ++i) {
    if (fork() == 0) {
      run_kernel("in_child");
      std::exit(0);
    }
    int status = -1;
    require(wait(&status) > 0 && status == 0, "the child ends well");
  }
}

}  // namespace

int main(int /*count*/, char** arguments) {
  require(arguments[1] != nullptr && arguments[2] != nullptr, "a scenario and a count");
  count = static_cast<int>(std::strtol(arguments[2], nullptr, 10));
  return play(arguments, {{"polls_between_launches", polls_between_launches},
                          {"polls_in_turns", [] { poll_in_turns(false); }},
                          {"polls_until_deadline", [] { poll_in_turns(true); }},
                          {"timer_ends_with_polls", timer_ends_with_polls},
                          {"launches_then_wrong_timer", launches_then_wrong_timer},
                          {"short_threads", short_threads},
                          {"unlike_threads", unlike_threads},
                          {"short_processes", short_processes}});
}
