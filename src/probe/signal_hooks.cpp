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
const sigset_t* without_faults(int how, const sigset_t* set, sigset_t& copy) {
  if (set == nullptr || how == SIG_UNBLOCK || !watching_memory()) return set;
  copy = *set;
  sigdelset(&copy, SIGSEGV);
  return &copy;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved

KERNTIME_EXPORT int kerntime_sigaction(int, const struct sigaction*, struct sigaction*) asm("sigaction");
int kerntime_sigaction(int number, const struct sigaction* action, struct sigaction* previous) {
  if (number == SIGSEGV && exchange_programs_handler(action, previous)) return 0;
  if (action == nullptr || !watching_memory()) return next_sigaction.get()(number, action, previous);
  struct sigaction copy = *action;
  sigdelset(&copy.sa_mask, SIGSEGV);
  return next_sigaction.get()(number, &copy, previous);
}

KERNTIME_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  struct sigaction action {};
  action.sa_handler = handler;
  if (number == SIGSEGV && exchange_programs_handler(&action, &action)) return action.sa_handler;
  return next_signal.get()(number, handler);
}

KERNTIME_EXPORT int pthread_sigmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  sigset_t copy;
  return next_pthread_sigmask.get()(how, without_faults(how, set, copy), previous);
}

KERNTIME_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  sigset_t copy;
  return next_sigprocmask.get()(how, without_faults(how, set, copy), previous);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace kerntime::probe
