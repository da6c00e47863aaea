// Hands out wrappers to programs that look the driver up at run time, as the CUDA runtime and every framework do.
#include <cuda.h>

#include <cstring>

#include "probe/driver.hpp"
#include "probe/entry_points.hpp"
#include "probe/gpu_records.hpp"
#include "probe/modules.hpp"
#include "probe/opaque_calls.hpp"
#include "probe/prelude.hpp"
#include "probe/process.hpp"
#include "wire/versions.hpp"

namespace kerntime::probe {
namespace {

using GetProcAddress = CUresult (*)(const char*, void**, int, cuuint64_t, void*);

const EntryPoint* entry_by_symbol(std::string_view symbol) {
  for (const EntryPoint& entry : entry_points()) {
    if (symbol == entry.symbol) return &entry;
  }
  return nullptr;
}

// The row that the driver means: the newest that `version` knows, in the per-thread form if asked and there is one.
const EntryPoint* entry_by_version(std::string_view name, int version, bool per_thread_form) {
  const EntryPoint* best = nullptr;
  for (const EntryPoint& entry : entry_points()) {
    if (name != entry.name || entry.since > version || (entry.per_thread_form && !per_thread_form)) continue;
    if (best == nullptr || entry.since >= best->since) best = &entry;
  }
  return best;
}

void* wrap(const EntryPoint& entry, Route route, void* target) {
  void* known = nullptr;
  if ((*entry.targets)[route].compare_exchange_strong(known, target) || known == target) return entry.wrappers[route];
  notice(wire::NoticeKind::unwrapped_entry, entry.symbol);
  return target;
}

// For a name that it lacks, the first form fails, and the second succeeds with null. So each goes to the driver's own.
enum Form : std::size_t { kFirst, kSecond, kForms };

CUresult look_up(Form form, const char* name, void** function, int version, cuuint64_t flags, void* status);

CUresult get_proc_address(const char* name, void** function, int version, cuuint64_t flags, void* status) {
  return look_up(kSecond, name, function, version, flags, status);
}

CUresult get_proc_address_v1(const char* name, void** function, int version, cuuint64_t flags) {
  return look_up(kFirst, name, function, version, flags, nullptr);
}

// The first form takes four arguments and ignores a fifth, so one type serves both.
GetProcAddress real_get_proc_address(Form form) {
  static constinit std::array<std::atomic<void*>, kForms> forms{};
  std::atomic<void*>& found = forms[form];
  if (found == nullptr && form == kSecond) found = driver_symbol("cuGetProcAddress_v2");
  if (found == nullptr) found = driver_symbol("cuGetProcAddress");
  return reinterpret_cast<GetProcAddress>(found.load());
}

CUresult look_up(Form form, const char* name, void** function, int version, cuuint64_t flags, void* status) {
  start_process();
  const GetProcAddress real = real_get_proc_address(form);
  if (real == nullptr) return CUDA_ERROR_NOT_INITIALIZED;
  const bool wanted = observing();
  const Inside inside;
  const CUresult result = real(name, function, version, flags, status);
  if (!wanted || result != CUDA_SUCCESS || *function == nullptr) return result;

  const KeepErrno keep;
  if (std::strcmp(name, "cuGetProcAddress") == 0) {
    constexpr int kSecondForm = 12000;
    *function = version >= kSecondForm ? reinterpret_cast<void*>(&get_proc_address)
                                       : reinterpret_cast<void*>(&get_proc_address_v1);
    return result;
  }
  const EntryPoint* entry =
      entry_by_version(name, version, (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0);
  if (entry == nullptr) {
    if (needs_opaque_wrapper(name)) *function = opaque_wrapper(name, *function);
    return result;
  }

  void* as_known = *function;
  if (version > wire::kNewestKnownCuda) real(name, &as_known, wire::kNewestKnownCuda, flags, nullptr);
  if (as_known == *function) {
    *function = wrap(*entry, kProcAddress, *function);
  } else {
    notice(wire::NoticeKind::unwrapped_entry, name, static_cast<std::uint64_t>(version));
  }
  return result;
}

void* own_wrapper(std::string_view symbol) {
  if (symbol == "cuGetProcAddress_v2") return reinterpret_cast<void*>(&get_proc_address);
  if (symbol == "cuGetProcAddress") return reinterpret_cast<void*>(&get_proc_address_v1);
  return nullptr;
}

void* dlsym_driver(void* handle, const char* symbol) {
  const Inside inside;
  void* in_driver = driver_symbol(symbol);
  // Without a driver, the probe's own exports must not pass for one.
  if (handle == RTLD_DEFAULT && in_driver == nullptr) return real_dlsym()(RTLD_NEXT, symbol);
  void* found = real_dlsym()(handle, symbol);
  if (found == nullptr || found != in_driver) return found;
  if (void* wrapper = own_wrapper(symbol)) return wrapper;
  const EntryPoint* entry = entry_by_symbol(symbol);
  return entry != nullptr ? wrap(*entry, kDlsym, found) : opaque_wrapper(symbol, found);
}

// A program that looks up CUPTI's client calls is about to use CUPTI itself.
void* dlsym_cupti(void* handle, const char* symbol) {
  void* found = real_dlsym()(handle, symbol);
  return found != nullptr ? cupti_client_wrapper(symbol) : nullptr;
}

using Dlopen = void*(const char*, int);
constinit Next<Dlopen> next_dlopen("dlopen");

}  // namespace

extern "C" __attribute__((used)) KERNTIME_BEFORE_SANITIZERS Dlsym kerntime_choose_dlsym(void* handle,
                                                                                        const char* symbol) {
  // Sanitizers call this before the C library is usable, so nothing may be called for other names.
  if (symbol == nullptr || symbol[0] != 'c' || symbol[1] != 'u' || handle == RTLD_NEXT) return real_dlsym();
  start_process();
  if (!observing()) return real_dlsym();
  if (own_wrapper(symbol) != nullptr || entry_by_symbol(symbol) != nullptr || needs_opaque_wrapper(symbol))
    return dlsym_driver;
  return handle != RTLD_DEFAULT && cupti_client_wrapper(symbol) != nullptr ? dlsym_cupti : real_dlsym();
}
KERNTIME_JUMPING_EXPORT(dlsym, kerntime_choose_dlsym);

// With no driver installed, this attempt is the only sign that a program wanted CUDA.
extern "C" __attribute__((used)) Dlopen* kerntime_choose_dlopen(const char* path, int flags) {
  if (path != nullptr && (flags & RTLD_NOLOAD) == 0 && file_name(path).starts_with("libcuda.so")) {
    const KeepErrno keep;
    start_process();
    leave_marker(wire::kDriverWantedMarker);
  }
  prelude::note_sign();
  return next_dlopen.get();
}
KERNTIME_JUMPING_EXPORT(dlopen, kerntime_choose_dlopen);

// cuda.h renames cuGetProcAddress, so these two name their symbols themselves.
KERNTIME_EXPORT CUresult kerntime_linked_v1(const char*, void**, int, cuuint64_t) asm("cuGetProcAddress");
KERNTIME_EXPORT CUresult kerntime_linked_v2(const char*, void**, int, cuuint64_t, void*) asm("cuGetProcAddress_v2");

CUresult kerntime_linked_v1(const char* name, void** function, int version, cuuint64_t flags) {
  return get_proc_address_v1(name, function, version, flags);
}

CUresult kerntime_linked_v2(const char* name, void** function, int version, cuuint64_t flags, void* status) {
  return get_proc_address(name, function, version, flags, status);
}

}  // namespace kerntime::probe
