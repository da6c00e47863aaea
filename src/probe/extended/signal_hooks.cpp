// Keeps the guard's faults deliverable, whatever the program does with SIGSEGV. Only the extended probe has these.
#include <csignal>

#include "probe/fault_handler.hpp"
#include "probe/process.hpp"

namespace kerntime::probe {
namespace {

constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");
constinit Next<sighandler_t(int, sighandler_t)> next_signal("signal");
constinit Next<int(int, const sigset_t*, sigset_t*)> next_pthread_sigmask("pthread_sigmask"),
    next_sigprocmask("sigprocmask");

// These are called from signal handlers, where dlsym must not be.
__attribute__((constructor)) void find_all() {
  next_sigaction.get();
  next_signal.get();
  next_pthread_sigmask.get();
  next_sigprocmask.get();
}

// A fault while SIGSEGV is blocked kills the process.
sigset_t with_proxy(sigset_t set) {
  (sigismember(&set, SIGSEGV) == 1 ? sigaddset : sigdelset)(&set, kFaultProxy);
  sigdelset(&set, SIGSEGV);
  return set;
}

int change_mask(int (*real)(int, const sigset_t*, sigset_t*), int how, const sigset_t* set, sigset_t* previous) {
  if (!watching_memory()) return real(how, set, previous);
  sigset_t copy = set != nullptr ? with_proxy(*set) : sigset_t();
  if (how == SIG_UNBLOCK && sigismember(&copy, kFaultProxy) == 1) sigaddset(&copy, SIGSEGV);
  const int result = real(how, set != nullptr ? &copy : nullptr, previous);
  if (result == 0 && previous != nullptr && sigismember(previous, kFaultProxy) == 1) sigaddset(previous, SIGSEGV);
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved

KERNTIME_EXPORT int kerntime_sigaction(int, const struct sigaction*, struct sigaction*) asm("sigaction");
int kerntime_sigaction(int number, const struct sigaction* action, struct sigaction* previous) {
  if (number == SIGSEGV && exchange_programs_handler(action, previous)) return 0;
  if (action == nullptr || !watching_memory()) return next_sigaction.get()(number, action, previous);
  struct sigaction copy = *action;
  copy.sa_mask = with_proxy(copy.sa_mask);
  return next_sigaction.get()(number, &copy, previous);
}

KERNTIME_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  struct sigaction action {};
  action.sa_handler = handler;
  if (number == SIGSEGV && exchange_programs_handler(&action, &action)) return action.sa_handler;
  return next_signal.get()(number, handler);
}

KERNTIME_EXPORT int pthread_sigmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  return change_mask(next_pthread_sigmask.get(), how, set, previous);
}

KERNTIME_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  return change_mask(next_sigprocmask.get(), how, set, previous);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace kerntime::probe
