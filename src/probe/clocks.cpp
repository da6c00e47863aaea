// The program's own clock reads. A read by a library costs one cached look-up of the caller's address.
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <optional>

#include "probe/guard.hpp"
#include "probe/modules.hpp"
#include "probe/prelude.hpp"
#include "probe/process.hpp"
#include "probe/python.hpp"
#include "probe/sources.hpp"
#include "probe/thread_log.hpp"
#include "probe/trial.hpp"
#include "probe/window.hpp"

namespace kerntime::probe {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000, kMicrosecond = 1000;

constinit Next<int(timeval*, void*)> next_gettimeofday("gettimeofday");
constinit Next<std::clock_t()> next_clock("clock");
constinit Next<std::time_t(std::time_t*)> next_time("time");
constinit Next<int(timespec*, int)> next_timespec_get("timespec_get");
constinit Next<int(int, rusage*)> next_getrusage("getrusage");

// Allocators and signal handlers call these, where dlsym cannot be used.
__attribute__((constructor)) void find_real_clocks() { next_gettimeofday.get(), next_getrusage.get(); }

int real_getrusage(int whose, rusage* usage) {
  auto* real = next_getrusage.if_found();
  return real != nullptr ? real(whose, usage) : static_cast<int>(syscall(SYS_getrusage, whose, usage));
}

// A clock of CPU time also stands still while the thread is kept off its core. This tells that from sleep.
std::uint64_t sleeps_and_preemptions(clockid_t clock) {
  rusage usage{};
  const bool counts_cpu_time = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  if (!counts_cpu_time || real_getrusage(RUSAGE_THREAD, &usage) != 0) return 0;
  return static_cast<std::uint64_t>(usage.ru_nvcsw) << 32U | static_cast<std::uint32_t>(usage.ru_nivcsw);
}

// `read` asks the real clock and gives nanoseconds, or nothing if it failed.
template <class Read>
__attribute__((noinline)) void record_read(const char* name, clockid_t clock, ReturnSlot caller, Read read) {
  // A read from a new place costs microseconds. Keep that outside the timer: before a start, and after a stop.
  static constinit thread_local bool stopping = false;
  const Inside inside;
  std::optional<std::int64_t> value;
  std::int64_t time = 0;
  int error = errno;
  FullCall record{.call = {.op = wire::Op::clock_read}, .operands = {.handle = static_cast<std::uint32_t>(clock)}};
  const auto take_reading = [&] {
    errno = error;
    value = read();
    error = errno;
    time = now();
    record.operands.other = sleeps_and_preemptions(clock);
  };

  if (in_trial()) trial::before_clock_read(caller);
  if (stopping) take_reading();
  ThreadLog* log = ThreadLog::get();
  if (log != nullptr) {
    record.call.name = log->literal_id(name);
    record.call.stack = log->stack_id(caller);
    log->prepare();
  }
  if (!stopping) take_reading();
  stopping = !stopping;
  prelude::heed_next_sign();

  if (log != nullptr && value) {
    record.call.enter = record.call.exit = time;
    record.operands.bytes = static_cast<std::uint64_t>(*value);
    log->add_clock_read(record);
  }
  errno = error;
}

// The interpreter reads the clock for the script, for packages and for itself.
__attribute__((noinline)) wire::Owner owner_in_python(clockid_t clock) {
  if (clock == CLOCK_REALTIME_COARSE) return wire::Owner::library;  // only dates are made with time()
  const KeepErrno keep;
  const Inside inside;
  sources::keep_cells();  // a CUDA call seldom holds the GIL, but a notebook reads the clock after each cell
  return python::reader_of(clock == CLOCK_REALTIME);
}

// `has_bindings`: a package's compiled code offers this clock to scripts, as mpi4py does.
template <class Read>
__attribute__((always_inline)) inline void observe(const char* name, clockid_t clock, ReturnSlot caller, Read read,
                                                   bool has_bindings = false) {
  if (observing()) {
    const std::uintptr_t code = processor::return_address_in(caller);
    wire::Owner owner =
        python::is_interpreter(code) ? owner_in_python(clock) : owner_of(reinterpret_cast<const void*>(code));
    if (has_bindings && owner == wire::Owner::library && owner_in_python(clock) == wire::Owner::program)
      owner = wire::Owner::program;
    if (owner == wire::Owner::program && window::admits(wire::Op::clock_read))
      return record_read(name, clock, caller, read);
    if (owner == wire::Owner::library) ThreadLog::note_library_clock(), prelude::note_sign();
  }
  read();
}

std::optional<std::int64_t> reading(bool succeeded, const timespec* time) {
  return succeeded ? std::optional(nanoseconds(*time)) : std::nullopt;
}

// The standard libraries' clocks are thin covers on clock_gettime. Replacing them shows who is really asking.
__attribute__((always_inline)) inline std::int64_t chrono_now(const char* name, clockid_t clock, ReturnSlot caller) {
  timespec time{};
  observe(name, clock, caller, [&] { return reading(real_clock_gettime(clock, &time) == 0, &time); });
  return nanoseconds(time);
}

// The definition that `caller` would have reached without the probe, even in a library opened with RTLD_LOCAL.
void* find_for_caller(const char* name, std::uintptr_t caller) {
  const KeepErrno keep;
  const Inside inside;
  void* found = real_dlsym()(RTLD_NEXT, name);
  Dl_info module{};
  if (found == nullptr && dladdr(reinterpret_cast<void*>(caller), &module) != 0) {
    if (void* scope = loaded_library(module.dli_fname)) found = real_dlsym()(scope, name);
  }
  if (found == nullptr) dlerror();
  const auto own = extent_of_module(as_number(&next_clock));
  return own.first <= as_number(found) && as_number(found) < own.second ? nullptr : found;
}

// A clock of OpenMP or MPI. It promises no particular origin, but must keep to one.
class SecondsClock {
 public:
  explicit constexpr SecondsClock(const char* name) : name_(name) {}

  __attribute__((always_inline)) double read(ReturnSlot caller, bool has_bindings) {
    void* real = real_.load(std::memory_order_relaxed);
    if (real == nullptr) {
      real = find_for_caller(name_, processor::return_address_in(caller));
      real_ = real = real != nullptr ? real : reinterpret_cast<void*>(&monotonic_seconds);
    }
    double result = 0;
    const auto ask = [&] {
      const Inside inside;
      result = reinterpret_cast<double (*)()>(real)();
      return std::optional(static_cast<std::int64_t>(result * kSecond));
    };
    observe(name_, CLOCK_MONOTONIC, caller, ask, has_bindings);
    return result;
  }

 private:
  static double monotonic_seconds() { return static_cast<double>(monotonic_now()) / kSecond; }

  const char* name_;
  std::atomic<void*> real_{nullptr};
};
constinit SecondsClock openmp_clock("omp_get_wtime"), mpi_clock("MPI_Wtime");

}  // namespace

// The C library declares these with reserved parameter names.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

KERNTIME_EXPORT int clock_gettime(clockid_t clock, timespec* time) noexcept {
  int result = 0;
  observe("clock_gettime", clock, KERNTIME_RETURN_SLOT(), [&] {
    result = real_clock_gettime(clock, time);
    return reading(result == 0, time);
  });
  return result;
}

KERNTIME_EXPORT int kerntime_gettimeofday(timeval* time, void* zone) asm("gettimeofday");  // `time` may be null
int kerntime_gettimeofday(timeval* time, void* zone) {
  int result = 0;
  observe("gettimeofday", CLOCK_REALTIME, KERNTIME_RETURN_SLOT(), [&]() -> std::optional<std::int64_t> {
    auto* real = next_gettimeofday.if_found();
    result = real != nullptr ? real(time, zone) : static_cast<int>(syscall(SYS_gettimeofday, time, zone));
    if (result != 0 || time == nullptr) return std::nullopt;
    return time->tv_sec * kSecond + time->tv_usec * kMicrosecond;
  });
  return result;
}

KERNTIME_EXPORT int timespec_get(timespec* time, int base) noexcept {
  int result = 0;
  observe("timespec_get", CLOCK_REALTIME, KERNTIME_RETURN_SLOT(), [&] {
    result = next_timespec_get.get()(time, base);
    return reading(result != 0, time);
  });
  return result;
}

KERNTIME_EXPORT std::clock_t clock() noexcept {
  std::clock_t result = 0;
  observe("clock", CLOCK_PROCESS_CPUTIME_ID, KERNTIME_RETURN_SLOT(),
          [&] { return std::optional((result = next_clock.get()()) * (kSecond / CLOCKS_PER_SEC)); });
  return result;
}

KERNTIME_EXPORT std::time_t time(std::time_t* out) noexcept {
  std::time_t result = 0;
  observe("time", CLOCK_REALTIME_COARSE, KERNTIME_RETURN_SLOT(),
          [&] { return std::optional((result = next_time.get()(out)) * kSecond); });
  return result;
}

// times() is left alone: its export would take the place of a variable of that name in the program's own libraries.
KERNTIME_EXPORT int kerntime_getrusage(int whose, rusage* usage) asm("getrusage");
int kerntime_getrusage(int whose, rusage* usage) {
  const guard::OpenForSystem open(usage);
  int result = 0;
  const auto read = [&]() -> std::optional<std::int64_t> {
    if ((result = real_getrusage(whose, usage)) != 0) return std::nullopt;
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * kSecond +
           (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * kMicrosecond;
  };
  if (whose == RUSAGE_CHILDREN) return real_getrusage(whose, usage);
  observe("getrusage", whose == RUSAGE_THREAD ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID,
          KERNTIME_RETURN_SLOT(), read);
  return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

KERNTIME_EXPORT double omp_get_wtime() { return openmp_clock.read(KERNTIME_RETURN_SLOT(), false); }

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
KERNTIME_EXPORT double MPI_Wtime() { return mpi_clock.read(KERNTIME_RETURN_SLOT(), true); }

#define KERNTIME_CHRONO(function, symbol, name, clock, unit) \
  KERNTIME_EXPORT std::int64_t function() asm(symbol);       \
  std::int64_t function() { return chrono_now(name, clock, KERNTIME_RETURN_SLOT()) / (unit); }

KERNTIME_CHRONO(kerntime_gnu_steady, "_ZNSt6chrono3_V212steady_clock3nowEv", "steady_clock::now", CLOCK_MONOTONIC, 1)
KERNTIME_CHRONO(kerntime_gnu_system, "_ZNSt6chrono3_V212system_clock3nowEv", "system_clock::now", CLOCK_REALTIME, 1)
KERNTIME_CHRONO(kerntime_llvm_steady, "_ZNSt3__16chrono12steady_clock3nowEv", "steady_clock::now", CLOCK_MONOTONIC, 1)
KERNTIME_CHRONO(kerntime_llvm_system, "_ZNSt3__16chrono12system_clock3nowEv", "system_clock::now", CLOCK_REALTIME,
                kMicrosecond)

}  // namespace kerntime::probe
