// One small program, right and wrong, to be built in several ways.
#include <ctime>

#include "../stand_ins/driver.hpp"
#include "overlap.hpp"

namespace {

void download() {
  CUdeviceptr result = 0;
  int value = 0;
  check(cuMemAlloc(&result, sizeof value));
  check(cuMemcpyDtoH(&value, result, sizeof value));
  std::puts(stand_in_last_entry());
}

void right() {
  CUfunction scale = start_with("scale");
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(scale);
  check(cuStreamSynchronize(nullptr));
  clock_gettime(CLOCK_MONOTONIC, &stop);
  take_difference(start, stop);
  download();
}

void timer_without_wait() {
  CUfunction scale = start_with("scale");
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(scale);
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @early_stop
  take_difference(start, stop);
  download();
}

void needless_wait() {
  CUfunction scale = start_with("scale");
  launch_long_kernel();
  check(cuCtxSynchronize());  // @needless_wait
  work_on_the_host();
  launch(scale);
  download();
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments,
              {{"right", right}, {"timer_without_wait", timer_without_wait}, {"needless_wait", needless_wait}});
}
