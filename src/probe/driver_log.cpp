// The driver logs every call that fails, and the probe's own questions sometimes must: only a failure tells how many
// parameters a kernel has. Those lines are kept from CUDA_LOG_FILE, which it writes with vfprintf, and from callbacks.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "probe/describe.hpp"
#include "probe/driver.hpp"
#include "probe/system.hpp"

namespace kerntime::probe {

KERNTIME_EXPORT int kerntime_vfprintf(FILE* stream, const char* format, va_list arguments) asm("vfprintf");

int kerntime_vfprintf(FILE* stream, const char* format, va_list arguments) {
  static constinit Next<int(FILE*, const char*, va_list)> next("vfprintf");
  return Asking::now() ? 0 : next.get()(stream, format, arguments);
}

void describe::log_callback(Call& /*call*/, LogCallback& function, void*& data, Pointer /*handle_out*/) {
  struct Listener {
    LogCallback function;
    void* data;
  };
  auto* kept = function != nullptr ? static_cast<Listener*>(std::malloc(sizeof(Listener))) : nullptr;
  if (kept == nullptr) return;
  *kept = {function, data};
  data = kept;  // never freed: the driver may be inside it when the program unregisters
  function = [](void* box, int level, char* message, Size length) {
    const auto* listener = static_cast<const Listener*>(box);
    if (!Asking::now()) listener->function(listener->data, level, message, length);
  };
}

}  // namespace kerntime::probe
