// Calls to CUPTI's profiler, which needs the permission to read counters. CUPTI must be loaded.
#pragma once

#include <dlfcn.h>

#include <functional>
#include <memory>
#include <string>

#include "base/error.hpp"
#include "cupti/library.hpp"

namespace kerntime::sampling {

// Each of these calls takes a struct that begins with its own size, and leaves its answers in it.
template <class Parameters>
Parameters call_profiler(const char* name, Parameters parameters) {
  void* library = loaded_cupti();
  auto* function = reinterpret_cast<CUptiResult (*)(Parameters*)>(library != nullptr ? dlsym(library, name) : nullptr);
  if (function == nullptr) throw Error("they need the CUPTI of CUDA 12.6 or later");
  const CUptiResult result = function(&parameters);
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw Error(
        "the driver keeps them for administrators. Run as root (in a container, with --cap-add SYS_ADMIN), or put "
        "\"options nvidia NVreg_RestrictProfilingToAdminUsers=0\" in a file in /etc/modprobe.d and reboot");
  }
  if (result == CUPTI_SUCCESS) return parameters;
  const char* text = "an unknown error";
  reinterpret_cast<decltype(&cuptiGetResultString)>(dlsym(library, "cuptiGetResultString"))(result, &text);
  throw Error(std::string(name) + " gave " + text +
              ". Another profiler or a monitor such as DCGM may hold them, or this machine may hide them");
}

// Undoes a step. A failure here would only hide the one that is on its way out.
inline std::shared_ptr<void> at_the_end(std::function<void()> undo) {
  return {nullptr, [undo = std::move(undo)](void* /*nothing*/) {
            try {
              undo();
            } catch (const Error&) {
            }
          }};
}

}  // namespace kerntime::sampling
