// A wait may exist only to put a kernel's printf output in its place. The driver copies that output to stdout on the
// waiting thread and flushes it, which it does for no other reason.
#include <cstdio>

#include "probe/recorder.hpp"
#include "probe/system.hpp"

namespace kerntime::probe {

KERNTIME_EXPORT int fflush(FILE* stream) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  static constinit Next<int(FILE*)> next("fflush");
  if (Recorder* recorder = Recorder::active(); recorder != nullptr && stream == stdout) recorder->note_printing();
  return next.get()(stream);
}

}  // namespace kerntime::probe
