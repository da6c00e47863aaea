// Faults of the program's own, handled or fatal, while it also touches pinned memory.
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <string_view>

#include "host_memory.hpp"

namespace {

int* data = nullptr;
int* forbidden = nullptr;

void say(std::string_view line) { require(write(STDOUT_FILENO, line.data(), line.size()) > 0, "write"); }

void touch_pinned_memory() {
  if (data == nullptr) data = pinned();
  downloaded(data)[0] = 1;
  say("touched\n");
}

void fault() { *static_cast<volatile int*>(forbidden) = 1; }

void mend(int /*number*/) {
  say("handled\n");
  mprotect(forbidden, kBytes, PROT_READ | PROT_WRITE);
}

void mend_with_details(int number, siginfo_t* details, void* /*context*/) {
  require(details->si_addr == forbidden, "the fault's address");
  mend(number);
}

void by_signal() { require(std::signal(SIGSEGV, mend) == SIG_DFL, "no handler before"); }

void set_action(struct sigaction action) {
  struct sigaction previous {};
  require(sigaction(SIGSEGV, &action, &previous) == 0 && previous.sa_handler == SIG_DFL, "no handler before");
  require(sigaction(SIGSEGV, nullptr, &previous) == 0 && previous.sa_handler == action.sa_handler, "its own handler");
}

void set_handler(void (*handler)(int), unsigned flags = 0) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  set_action(action);
}

void by_sigaction() {
  struct sigaction action {};
  action.sa_sigaction = mend_with_details;
  action.sa_flags = SA_SIGINFO;
  set_action(action);
}

void on_its_own_stack() {
  static std::array<char, 64 << 10> room;
  const stack_t stack{room.data(), 0, room.size()};
  require(sigaltstack(&stack, nullptr) == 0, "sigaltstack");
  const auto handler = [](int number) {
    stack_t now{};
    require(sigaltstack(nullptr, &now) == 0 && now.ss_flags == SS_ONSTACK, "the alternate stack");
    mend(number);
  };
  set_handler(handler, SA_ONSTACK);
}

void reading_pinned_memory() {
  set_handler([](int number) {
    require(data[0] == 1, "the handler's read");
    mend(number);
  });
}

void nothing() {}

// The guard installs its handler at the first pinned allocation, which comes between the two.
template <void (*kEarly)(), void (*kLate)()>
void survive() {
  kEarly();
  data = pinned();
  kLate();
  touch_pinned_memory();
  downloaded(data);
  fault();
  touch_pinned_memory();
}

void wild_write() {
  touch_pinned_memory();
  munmap(forbidden, kBytes);
  fault();
}

void protected_write() {
  touch_pinned_memory();
  fault();
}

void raised() {
  touch_pinned_memory();
  std::raise(SIGSEGV);
}

void one_shot_handler() {
  set_handler([](int /*number*/) { say("handled\n"); }, SA_RESETHAND);
  protected_write();
}

void handler_that_raises_again() {
  set_handler([](int number) {
    say("handled\n");
    std::signal(number, SIG_DFL);
    std::raise(number);
  });
  protected_write();
}

void handler_that_crashes() {
  set_handler([](int /*number*/) {
    say("handled\n");
    fault();
  });
  protected_write();
}

// A jump out of the handler leaves SIGSEGV blocked, unless it restores the mask or the program unblocks it.
template <bool kRestoresMask>
void handler_that_jumps() {
  static sigjmp_buf back;
  set_handler([](int /*number*/) {
    say("handled\n");
    siglongjmp(back, 1);
  });
  touch_pinned_memory();
  if (sigsetjmp(back, kRestoresMask) == 0) fault();
  sigset_t mask;
  require(sigprocmask(SIG_BLOCK, nullptr, &mask) == 0 && sigismember(&mask, SIGSEGV) != kRestoresMask, "the mask");
  sigemptyset(&mask);
  sigaddset(&mask, SIGSEGV);
  if (!kRestoresMask) sigprocmask(SIG_UNBLOCK, &mask, nullptr);
  if (sigsetjmp(back, 1) == 0) fault();
  touch_pinned_memory();
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  use_device();
  forbidden = pages(PROT_NONE);
  return play(arguments, {{"signal_early", survive<by_signal, nothing>},
                          {"signal_late", survive<nothing, by_signal>},
                          {"sigaction_early", survive<by_sigaction, nothing>},
                          {"sigaction_late", survive<nothing, by_sigaction>},
                          {"on_its_own_stack", survive<nothing, on_its_own_stack>},
                          {"reading_pinned_memory", survive<nothing, reading_pinned_memory>},
                          {"wild_write", wild_write},
                          {"protected_write", protected_write},
                          {"raised", raised},
                          {"jump_restores_mask", handler_that_jumps<true>},
                          {"jump_then_unblock", handler_that_jumps<false>},
                          {"one_shot_handler", one_shot_handler},
                          {"handler_that_raises_again", handler_that_raises_again},
                          {"handler_that_crashes", handler_that_crashes}});
}
