#include "probe/system.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kerntime::probe {
namespace {

constinit Next<int(clockid_t, timespec*)> next_clock_gettime("clock_gettime");

}  // namespace

KERNTIME_BEFORE_SANITIZERS Dlsym real_dlsym() {
  static constinit void* found = nullptr;  // std::atomic's members would be instrumented
  void* function = __atomic_load_n(&found, __ATOMIC_RELAXED);
  if (function == nullptr) {
    function = dlvsym(RTLD_NEXT, "dlsym", processor::kFirstGlibc);
    __atomic_store_n(&found, function, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<Dlsym>(function);
}

void find_real_clock() { next_clock_gettime.get(); }

int real_clock_gettime(clockid_t clock, timespec* time) {
  if (auto* function = next_clock_gettime.if_found()) return function(clock, time);
  return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
}

std::int64_t monotonic_now() {
  timespec time{};
  real_clock_gettime(CLOCK_MONOTONIC, &time);
  return nanoseconds(time);
}

void* map_pages(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

}  // namespace kerntime::probe
