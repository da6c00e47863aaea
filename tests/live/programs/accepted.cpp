// Mistakes to suppress, from a file or by a comment.
#include <ctime>

#include "overlap.hpp"

namespace {

void needless_wait() {
  launch_long_kernel();
  check(cuCtxSynchronize());  // @needless_wait
}

void wrong_timer() {
  CUfunction scale = kernel("scale");
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(scale);
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @early_stop
  take_difference(start, stop);
}

void both_mistakes() {
  wrong_timer();
  needless_wait();  // @caller
}

void comment_on_the_line() {
  launch_long_kernel();
  check(cuCtxSynchronize());  // kerntime: ignore redundant-sync
}

void comment_above() {
  launch_long_kernel();
  // kerntime: ignore redundant-sync
  check(cuCtxSynchronize());
}

void comment_on_the_caller() {
  needless_wait();  // kerntime: ignore redundant-sync
}

void comment_for_another_rule() {
  launch_long_kernel();
  check(cuCtxSynchronize());  // kerntime: ignore hidden-sync
}

void comment_on_the_statement_above() {
  launch_long_kernel();  // kerntime: ignore redundant-sync
  check(cuCtxSynchronize());
}

}  // namespace

int main(int /*count*/, char** arguments) {
  use_device();
  const int status = play(arguments, {{"both_mistakes", both_mistakes},
                                      {"on_the_line", comment_on_the_line},
                                      {"above", comment_above},
                                      {"on_the_caller", comment_on_the_caller},
                                      {"for_another_rule", comment_for_another_rule},
                                      {"on_the_statement_above", comment_on_the_statement_above}});
  work_on_the_host();
  run_kernel("finish");
  return status;
}
