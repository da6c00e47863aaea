#include "probe/fault_handler.hpp"

#include <ucontext.h>

#include <array>
#include <mutex>

#include "probe/guard.hpp"
#include "probe/system.hpp"

KERNTIME_CALL_ON_STACK();

namespace kerntime::probe {
namespace {

constinit Next<int(int, const struct sigaction*, struct sigaction*)> real_sigaction("sigaction");
constinit Next<int(int, const sigset_t*, sigset_t*)> real_sigmask("pthread_sigmask");

constinit std::atomic<bool> installed{false};
constinit struct sigaction programs {};

// The program's alternate signal stack may be too small for unwinding, so faults take turns on one of ours.
constinit SpinLock stack_lock;
alignas(16) constinit std::array<std::byte, 128 << 10> stack{};

struct Fault {
  std::uintptr_t address;
  bool writes, ours;
};

void pass_on(int number, siginfo_t* info, ucontext_t* context) {
  const struct sigaction action = programs;
  const bool sent = info->si_code <= 0;  // by kill or raise, so returning would not bring it back
  if (action.sa_handler == SIG_IGN && sent) return;
  const bool blocked = !sent && sigismember(&context->uc_sigmask, kFaultProxy) == 1;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || blocked) {
    const struct sigaction by_default {};
    real_sigaction.get()(SIGSEGV, &by_default, nullptr);
    if (sent) raise(SIGSEGV);
    return;
  }
  if ((static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0) programs = {};
  sigset_t mask;
  sigorset(&mask, &context->uc_sigmask, &action.sa_mask);
  if ((action.sa_flags & SA_NODEFER) == 0 || sigismember(&mask, SIGSEGV) == 1) sigaddset(&mask, kFaultProxy);
  sigdelset(&mask, SIGSEGV);  // the handler may touch guarded memory too
  real_sigmask.get()(SIG_SETMASK, &mask, nullptr);
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(number, info, context) : action.sa_handler(number);
}

void on_fault(int number, siginfo_t* info, void* untyped) {
  auto* context = static_cast<ucontext_t*>(untyped);
  const processor::Access access = processor::access_of(*info, *context);
  Fault fault{as_number(info->si_addr), access.writes, false};
  if (info->si_code == SEGV_ACCERR && !access.fetches_code) {
    const KeepErrno keep;
    const std::lock_guard lock(stack_lock);
    const auto handle = [](void* state) {
      auto& asked = *static_cast<Fault*>(state);
      asked.ours = guard::handle_fault(asked.address, asked.writes);
    };
    kerntime_call_on_stack(&fault, handle, stack.data() + stack.size());
  }
  if (!fault.ours) pass_on(number, info, context);
}

}  // namespace

void install_fault_handler() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    struct sigaction ours {};
    ours.sa_sigaction = on_fault;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigfillset(&ours.sa_mask);
    real_sigmask.get();
    real_sigaction.get()(SIGSEGV, &ours, &programs);
    installed = true;
  });
}

bool exchange_programs_handler(const struct sigaction* action, struct sigaction* previous) {
  if (!installed) return false;
  const struct sigaction before = programs;
  if (action != nullptr) programs = *action;
  if (previous != nullptr) *previous = before;
  return true;
}

BlockedSignals::BlockedSignals() {
  sigset_t all;
  sigfillset(&all);
  real_sigmask.get()(SIG_SETMASK, &all, &previous_);
}

BlockedSignals::~BlockedSignals() { real_sigmask.get()(SIG_SETMASK, &previous_, nullptr); }

}  // namespace kerntime::probe
