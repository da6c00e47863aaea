// Loops whose host code keeps the GPU waiting.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <thread>

#include "gpu.hpp"

namespace {

using namespace std::chrono_literals;
constexpr int kRounds = 30;

#ifdef __aarch64__
#define SQUARE "mul %0, %0, %0"
#else
#define SQUARE "imul %0, %0"
#endif

// Each is a few milliseconds long, and no optimiser can shorten it.
#define CHURN(millions) \
  for (int i = 0; i < (millions)*1'000'000; ++i) asm volatile(SQUARE : "+r"(state))
long state = 3;

__attribute__((noinline)) void decode() {
  CHURN(1);
  CHURN(50);  // @computes
}

__attribute__((noinline)) void read_input() {
  std::this_thread::sleep_for(40ms);  // @sleeps
  CHURN(1);
}

__attribute__((noinline)) void spread() {
  CHURN(10);
  CHURN(10);
  CHURN(10);
  CHURN(10);
  CHURN(10);
  CHURN(10);
}

// The time goes to the kernel's code for clocks, which has no file.
__attribute__((noinline)) void spin() {
  const auto until = std::chrono::steady_clock::now() + 40ms;
  while (std::chrono::steady_clock::now() < until) asm volatile("");  // @spins
}

template <void (*kPrepare)()>
void loop() {
  CUfunction step = start_with("step");
  for (int round = 0; round < kRounds; ++round) {
    kPrepare();  // @prepares
    launch(step);
  }
  check(cuCtxSynchronize());
}

// Runs a command on a system that refuses one call, as a container may.
int without(unsigned call, char** command) {
  std::array<sock_filter, 4> rules = {
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{rules.size(), rules.data()};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
          "a filter");
  return execv(command[0], command);  // NOLINT(clang-analyzer-optin.taint.GenericTaint): the test chooses it
}

// A sampler's signal would cut the sleep short.
void sleeps_in_full() {
  CUfunction step = start_with("step");
  for (int round = 0; round < 5; ++round) {
    launch(step);
    require(usleep(60'000) == 0, "a whole sleep");
    CHURN(20);
  }
  launch(step);
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 2)
    return without(std::strcmp(arguments[1], "no_perf") == 0 ? SYS_perf_event_open : SYS_process_vm_readv,
                   arguments + 2);
  return play(arguments,
              {{"computes", loop<decode>},
               {"sleeps", loop<read_input>},
               {"spread", loop<spread>},
               {"spins", loop<spin>},
               {"on_threads", [] { std::thread(run_kernel, "first").join(), std::thread(loop<read_input>).join(); }},
               {"sleeps_in_full", sleeps_in_full}});
}
