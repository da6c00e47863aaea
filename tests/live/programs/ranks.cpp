// One rank of a job. The launcher's variables say which.
#include <ctime>

#include "gpu.hpp"

namespace {

void wrong_timer() {
  CUfunction scale = start_with("scale");
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(scale);
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @early_stop
  take_difference(start, stop);
  check(cuCtxSynchronize());
}

void wait_between(const char* kernel_name) {
  CUfunction first = start_with("scale");
  launch(first);
  check(cuCtxSynchronize());  // @between
  launch(kernel(kernel_name));
  check(cuCtxSynchronize());
}

void wait_with_library() {
  open_library(std::getenv("LIBRARY"));
  wait_between("scale");
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"wrong_timer", wrong_timer},
                          {"look", [] { check(cuInit(0)); }},
                          {"wait", [] { wait_between("scale"); }},
                          {"wait_with_library", wait_with_library},
                          {"all_reduce", [] { wait_between("ncclDevKernel_AllReduce_Sum_f32_RING_LL"); }}});
}
