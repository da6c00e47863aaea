// The guard's SIGSEGV handler, which passes every fault that is not the guard's on to the program's.
#pragma once

#include <csignal>

namespace kerntime::probe {

// SIGSEGV must never be blocked, so this signal, which Linux does not use, is blocked in its place. The kernel and
// siglongjmp then save and restore what the program asked for, and a real crash is fatal just when it would have been.
inline constexpr int kFaultProxy = SIGSTKFLT;

// Does nothing the second time.
void install_fault_handler();

// sigaction for SIGSEGV as the program sees it. Returns false until our handler is installed.
bool exchange_programs_handler(const struct sigaction* action, struct sigaction* previous);

// Blocks every signal for as long as it lives.
class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

 private:
  sigset_t previous_{};
};

}  // namespace kerntime::probe
