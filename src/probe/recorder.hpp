// Turns calls into log records.
#pragma once

#include "probe/call.hpp"
#include "probe/thread_log.hpp"

namespace kerntime::probe {

// Lives for one driver call, while the thread is Inside.
class Recorder {
 public:
  void before(Call& call);
  void after(Call& call);

  // The driver call that this thread is in, if any.
  static Recorder* active() { return active_; }

  // CUPTI's id for the call, which its GPU records will carry.
  void correlate(std::uint32_t correlation) { correlation_ = correlation; }

  // CUPTI says that the driver's work is done. All that is left is the return path, through CUPTI's own code.
  void note_end() { ended_at_cycle_ = cycle_count(); }

  // The driver wrote device printf output during the call.
  void note_printing() { printed_ = true; }

 private:
  static inline constinit thread_local Recorder* active_ = nullptr;

  ThreadLog* log_ = nullptr;
  FullCall* record_ = nullptr;
  FullCall poll_;  // a query is logged only once its answer is known
  std::uint64_t ended_at_cycle_ = 0;
  std::uint32_t correlation_ = 0;
  bool printed_ = false;
};

// Logs something instantaneous that is no driver call: a thread's start, a range's edge.
void record_moment(const char* name, wire::Op op, const wire::Operands& operands, ReturnSlot caller = nullptr);

}  // namespace kerntime::probe
