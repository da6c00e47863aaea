#pragma once

#include "probe/describe.hpp"
#include "probe/guard.hpp"
#include "probe/process.hpp"
#include "probe/recorder.hpp"
#include "probe/replay.hpp"
#include "probe/trial.hpp"

namespace kerntime::probe {

// The one place where a call meets its observers.
template <class Invoke>
CUresult observe(Call& call, Invoke invoke) {
  Recorder recorder;
  bool skip = false;
  {
    const KeepErrno keep;
    if (watching_memory()) guard::before(call);
    if (in_trial()) skip = trial::before(call);
    if (in_replay()) replay::before(call);
    recorder.before(call);
  }
  call.result = skip ? CUDA_SUCCESS : invoke();
  const KeepErrno keep;
  if (call.op == wire::Op::begin_capture || call.op == wire::Op::end_capture) describe::count_captures(call);
  recorder.after(call);
  if (in_trial()) trial::after(call);
  if (in_replay()) replay::after(call);
  if (watching_memory()) guard::after(call);
  return call.result;
}

}  // namespace kerntime::probe
