#include "resolve/python_run.hpp"

#include <map>

#include "resolve/packages.hpp"
#include "resolve/semantics.hpp"
#include "wire/packages.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

// Python and a framework take some microseconds over each operator. A longer pause is the program's own work.
constexpr Time kLongestDispatch = 50us;

class Autograd {
 public:
  explicit Autograd(Trace& trace) : trace_(trace), is_worker_(trace.threads.size()) {
    const Packages packages(trace);
    Table<Stack, char> in_worker;
    for (const StackId id : ids(trace.stacks)) {
      const Stack& stack = trace.stacks[id];
      backward_.add(packages.has(stack.frame, trait::backward) ? id
                    : stack.caller                             ? backward_[stack.caller]
                                                               : StackId());
      const bool starts = packages.has(stack.frame, trait::autograd_thread);
      in_worker.add(starts || (stack.caller && in_worker[stack.caller] != 0) ? 1 : 0);
    }
    for (const Call& call : trace.calls) {
      if (call.stack && in_worker[call.stack] != 0) is_worker_[call.thread] = 1;
    }
  }

  // A thread's last call before it waits is in backward() itself, which makes the loss's gradient. Where the program
  // gave one, the thread is still the last that submitted anything, but the line is unknown.
  void attribute() {
    trace_.inferred.attributed.assign(trace_.calls.size(), 0);
    ThreadId caller;
    StackId place;
    Time free_from = Time::min();
    for (const CallId id : ids(trace_.calls)) {
      Call& call = trace_.calls[id];
      if (is_worker_[call.thread] == 0) {
        const StackId backward = call.stack ? backward_[call.stack] : StackId();
        if (backward || (is_launch(call) && (!place || call.thread == caller))) caller = call.thread;
        if (call.thread != caller) continue;
        if (is_cuda_call(call) || call.kind == CallKind::clock_read) place = backward;
        free_from = call.exit;
      } else if (caller && call.enter >= free_from && is_cuda_call(call)) {  // else two GPUs' threads run at once
        free_from = call.exit;
        call.thread = caller;
        if (place) call.stack = called_from(place, call.stack);
        trace_.inferred.attributed[id] = 1;
      }
    }
  }

 private:
  StackId called_from(StackId outer, StackId inner) {
    if (!inner) return outer;
    if (const auto known = joined_.find({outer, inner}); known != joined_.end()) return known->second;
    const Stack top = trace_.stacks[inner];
    const StackId below = called_from(outer, top.caller);
    return joined_[{outer, inner}] = trace_.stacks.add({top.frame, below});
  }

  Trace& trace_;
  Table<Stack, StackId> backward_;  // the part of each stack from backward() outward
  Table<Thread, char> is_worker_;
  std::map<std::pair<StackId, StackId>, StackId> joined_;
};

void find_dispatch_times(Trace& trace) {
  trace.inferred.prepared.assign(trace.calls.size(), Time(0));
  Table<Thread, CallId> last(trace.threads.size());
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    const Time pause = last[call.thread] ? call.enter - trace.calls[last[call.thread]].exit : Time::max();
    if (is_submission(trace, call) && pause > Time(0) && pause <= kLongestDispatch) trace.inferred.prepared[id] = pause;
    last[call.thread] = id;
  }
}

}  // namespace

bool has_python_frames(const Trace& trace) {
  return std::ranges::count(trace.frames, Language::python, &Frame::language) != 0;
}

void prepare_python_runs(Recording& recording) {
  for (Trace& trace : recording.processes) {
    if (trace.imported || !has_python_frames(trace)) continue;
    Autograd(trace).attribute();
    find_dispatch_times(trace);
  }
}

}  // namespace kerntime
