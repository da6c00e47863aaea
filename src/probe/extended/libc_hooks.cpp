// Exports a wrapper for each row of libc_hooks.def.
#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>

#include "probe/extended/files.hpp"
#include "probe/extended/system_memory.hpp"
#include "probe/guard.hpp"
#include "probe/system.hpp"

namespace kerntime::probe {

static void* find_in(void* scope, const char* name) {
  if (const char* version = processor::later_version_of(name)) return dlvsym(scope, name, version);
  void* found = real_dlsym()(scope, name);
  // Programs that were built for glibc before 2.33 call __xstat and its kin, which newer ones give out only by version.
  for (const char* version : processor::kOldGlibcs) {
    if (found == nullptr) found = dlvsym(scope, name, version);
  }
  return found;
}

LibcFunction::Address LibcFunction::find() {
  if (const Address known = address_.load(std::memory_order_relaxed)) return known;
  const KeepErrno keep;
  void* found = find_in(RTLD_NEXT, name_);
  // Before glibc 2.34, some functions are in librt, which a plugin may have loaded for itself alone.
  if (void* library = found == nullptr ? loaded_library("librt.so.1") : nullptr) found = find_in(library, name_);
  dlerror();
  return address_ = reinterpret_cast<Address>(found);
}

long LibcCall::proceed() const {
  long result = -ENOSYS;
  if (function == nullptr) {
    result = processor::call_kernel_with(number, arguments);
  } else if (const LibcFunction::Address real = function->find()) {
    return real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
  }
  constexpr long kHighestErrno = 4095;
  if (result >= 0 || result < -kHighestErrno) return result;
  errno = static_cast<int>(-result);
  return -1;
}

// Before glibc 2.36 it is in libbsd, which a plugin may have loaded for itself alone, and it has no way to fail.
static long fill_with_random(LibcCall& call) {
  if (call.function->find() != nullptr) return call.proceed();
  for (std::size_t done = 0; done < call.size(1);) {
    const long bytes = call_kernel(SYS_getrandom, call.pointer<char>(0) + done, call.size(1) - done, 0);
    if (bytes < 0 && bytes != -EINTR) std::abort();  // as the C library's own does
    done += static_cast<std::size_t>(std::max(bytes, 0L));
  }
  return 0;
}

struct SystemCall {
  long number;
  const char* memory;
  LibcHandler handler;
};

using files::at;
using files::path;

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)
#define PLAINLY call.proceed()
#define OLD_SYSTEM KERNTIME_IF_OLD_CALLS(SYSTEM, LIBC)
#define SYSTEM LIBC
#define LIBC(name, memory, how)                                                        \
  static constinit LibcFunction next_##name(#name);                                    \
  static long handle_##name(LibcCall& call) { return how; }                            \
  KERNTIME_EXPORT long kerntime_##name(long, long, long, long, long, long) asm(#name); \
  long kerntime_##name(long a, long b, long c, long d, long e, long f) {               \
    LibcCall call{{a, b, c, d, e, f}, KERNTIME_RETURN_SLOT(), &next_##name};           \
    return with_memory(call, memory, handle_##name);                                   \
  }
#include "probe/extended/libc_hooks.def"
#undef LIBC

// Many of them are called from signal handlers, where dlsym must not be.
__attribute__((constructor)) static void find_libc_functions() {
#define LIBC(name, memory, how) next_##name.find();
#include "probe/extended/libc_hooks.def"
#undef LIBC
#undef SYSTEM
}

// Null for a system call that has no row.
static const SystemCall* system_call_with(long number) {
#define LIBC(name, memory, how)
#define SYSTEM(name, memory, how) SystemCall{SYS_##name, memory, handle_##name},
  static constexpr std::array kRows{
#include "probe/extended/libc_hooks.def"
  };
  const auto* found = std::ranges::find(kRows, number, &SystemCall::number);
  return found != kRows.end() ? found : nullptr;
}

KERNTIME_EXPORT long kerntime_syscall(long, long, long, long, long, long, long) asm("syscall");
long kerntime_syscall(long number, long a, long b, long c, long d, long e, long f) {
  LibcCall call{{a, b, c, d, e, f}, KERNTIME_RETURN_SLOT(), nullptr, number};
  if (number == SYS_io_setup || number == SYS_io_uring_setup) guard::stop_guarding();  // buffers are used at any time
  const SystemCall* row = system_call_with(number);
  return row != nullptr ? with_memory(call, row->memory, row->handler) : retrying_unguarded(call);
}

KERNTIME_EXPORT long kerntime_recvfrom_chk(long, long, long, long, long, long, long) asm("__recvfrom_chk");
long kerntime_recvfrom_chk(long socket, long buffer, long bytes, long room, long flags, long address, long length) {
  if (static_cast<std::size_t>(bytes) > static_cast<std::size_t>(room)) std::abort();  // as the C library's own does
  LibcCall call{{socket, buffer, bytes, flags, address, length}, KERNTIME_RETURN_SLOT(), &next_recvfrom};
  return with_memory(call, "-w--pp", handle_recvfrom);
}
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)

}  // namespace kerntime::probe
