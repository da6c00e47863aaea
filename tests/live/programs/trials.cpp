// Programs with fixes to try. Some depend on a wait in a way that kerntime cannot see: they ask the stand-in about it.
//
// Every run adds a line of JSON to the file `journal`.
#include <unistd.h>

#include <ctime>

#include "../stand_ins/driver.hpp"
#include "gpu.hpp"
#include "run_log.hpp"

namespace {

CUfunction step = nullptr;
int input_bytes = 0;

void print_to(const char* path, const char* mode, const char* format, auto... values) {
  std::FILE* file = std::fopen(path, mode);
  require(file != nullptr, path);
  std::fprintf(file, format, values...);
  std::fclose(file);
}

void add_to_journal() {
  print_to(run_log("journal"), "a", "{\"waits\": %d, \"input_bytes\": %d}\n", stand_in_waits(), input_bytes);
}

bool is_rerun() { return access("journal", F_OK) == 0; }

void finish() {
  launch(step);
  check(cuCtxSynchronize());
}

// Five waits, of which the first four may go.
void loop() {
  for (int i = 0; i < 4; ++i) {
    launch(step);
    check(cuCtxSynchronize());  // @in_loop
  }
  finish();
}

void loop_and_print() {
  loop();
  std::puts("result: 42");
}

void loop_and_print_noise() {
  loop();
  std::printf("process %d took 5 ms\n", getpid());
}

void only_last_wait_needed() {
  for (int i = 0; i < 5; ++i) {
    launch(step);
    check(cuCtxSynchronize());
  }
  std::puts("result: 42");
}

void count_input() {
  while (std::getchar() != EOF) ++input_bytes;
  loop();
  std::printf("%d bytes\n", input_bytes);
}

// Returns the number of waits that the timer held.
int wrong_timer() {
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(step);
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @early_stop
  take_difference(start, stop);
  const int waits = stand_in_waits();
  check(cuCtxSynchronize());
  return waits;
}

void wrong_timer_in_capture() {
  CUstream captured = nullptr;
  CUstream running = nullptr;
  CUgraph graph = nullptr;
  check(cuStreamCreate(&captured, CU_STREAM_NON_BLOCKING));
  check(cuStreamCreate(&running, CU_STREAM_NON_BLOCKING));
  check(cuStreamBeginCapture(captured, CU_STREAM_CAPTURE_MODE_RELAXED));
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(step, running);
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @stop_in_capture
  take_difference(start, stop);
  check(cuStreamEndCapture(captured, &graph));
  check(cuCtxSynchronize());
}

// As a framework does that tries a graph, and falls back to plain launches.
void wrong_timer_after_broken_capture() {
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  std::printf("waited: %d\n", cuStreamSynchronize(stream));
  std::printf("ended: %d\n", cuStreamEndCapture(stream, &graph));
  std::printf("ended again: %d\n", cuStreamEndCapture(stream, &graph));
  wrong_timer();
}

// Returns whether the wait reached the driver.
bool observed_wait() {
  launch(step);
  const int before = stand_in_waits();
  check(cuCtxSynchronize());  // @observed
  return stand_in_waits() != before;
}

// Gives 1 with the observed wait, and 0 without it, whatever becomes of the loop's.
int observed_then_loop() {
  const bool waited = observed_wait();
  loop();
  return waited ? 1 : 0;
}

void changes_download() {
  stand_in_fill_device_memory(observed_wait() ? 1 : 0);
  CUdeviceptr result = 0;
  int value = 0;
  check(cuMemAlloc(&result, sizeof value));
  check(cuMemcpyDtoH(&value, result, sizeof value));
  loop();
}

void changes_status() {
  std::puts("result: 42");
  if (observed_then_loop() == 0) std::exit(7);
}

void only_observed_wait() {
  const bool waited = observed_wait();
  finish();
  std::printf("result: %d\n", waited);
}

void needs_either_wait() {
  observed_then_loop();
  std::printf("result: %d\n", stand_in_waits() > 1);
}

void hangs() {
  const bool waited = observed_wait();
  finish();
  alarm(60);  // so that it cannot outlive a failed test for long
  if (!waited) pause();
}

// In reruns, the first `changed` rounds launch one kernel more.
void strays(int changed) {
  for (int i = 0; i < 4; ++i) {
    launch(step);
    if (i < changed && is_rerun()) launch(step);
    check(cuCtxSynchronize());
  }
  finish();
  std::puts("result: 42");
}

void runs_longer() {
  for (int i = 0; i < (is_rerun() ? 6 : 4); ++i) {
    launch(step);
    check(cuCtxSynchronize());
  }
  finish();
}

}  // namespace

int main(int /*count*/, char** arguments) {
  step = start_with("step");
  std::atexit(add_to_journal);
  return play(arguments, {{"prints", loop_and_print},
                          {"silent", loop},
                          {"prints_noise", loop_and_print_noise},
                          {"only_last_wait_needed", only_last_wait_needed},
                          {"count_input", count_input},
                          {"nothing_to_fix", finish},
                          {"wrong_timer", [] { std::printf("result: 42\ntook %d ms\n", wrong_timer()); }},
                          {"wrong_timer_changes_stdout", [] { std::printf("result: %d\n", wrong_timer()); }},
                          {"wrong_timer_in_capture", wrong_timer_in_capture},
                          {"wrong_timer_after_broken_capture", wrong_timer_after_broken_capture},
                          {"changes_stdout", [] { std::printf("result: %d\n", observed_then_loop()); }},
                          {"changes_file", [] { print_to("result", "w", "%d\n", observed_then_loop()); }},
                          {"changes_download", changes_download},
                          {"changes_status", changes_status},
                          {"only_observed_wait", only_observed_wait},
                          {"needs_either_wait", needs_either_wait},
                          {"hangs", hangs},
                          {"strays_once", [] { strays(1); }},
                          {"strays_always", [] { strays(4); }},
                          {"runs_longer", runs_longer}});
}
