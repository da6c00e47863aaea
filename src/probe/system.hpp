// The C library as it is behind the probe's own exports.
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <ctime>

#include "probe/processor.hpp"
#include "wire/open_quietly.hpp"

#define KERNTIME_EXPORT extern "C" __attribute__((visibility("default")))
// For what TSan itself calls as it starts, in the tests' build of the probe.
#define KERNTIME_BEFORE_SANITIZERS __attribute__((no_sanitize("thread")))

namespace kerntime::probe {

using Dlsym = void* (*)(void*, const char*);
Dlsym real_dlsym();

// The definition that the program would have reached without the probe.
template <class Function>
class Next {
 public:
  explicit constexpr Next(const char* name) : name_(name) {}

  Function* get() {
    Function* function = function_.load(std::memory_order_relaxed);
    if (function == nullptr) {
      function = reinterpret_cast<Function*>(real_dlsym()(RTLD_NEXT, name_));
      function_.store(function, std::memory_order_relaxed);
    }
    return function;
  }

  [[nodiscard]] Function* if_found() const { return function_.load(std::memory_order_relaxed); }

 private:
  const char* name_;
  std::atomic<Function*> function_{nullptr};
};

// Allocators read the clock while they start, when dlsym cannot be used. Until this is called, reads are system calls.
void find_real_clock();
int real_clock_gettime(clockid_t clock, timespec* time);

constexpr std::int64_t nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }
std::int64_t monotonic_now();

// A power of two. To ask is safe in a signal handler.
inline std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }

// Zeroed pages, or null. Unlike malloc, this is safe in a signal handler.
void* map_pages(std::size_t bytes);

class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { *location() = saved_; }

 private:
  // Asking the C library for it each time would cost a launch two calls into a cold page.
  static int* location() {
    static constinit thread_local int* found = nullptr;
    return found != nullptr ? found : found = &errno;
  }

  int saved_ = *location();
};

// open and close are cancellation points, and a thread must not be cancelled where the program has none.
class NoCancel {
 public:
  NoCancel() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  NoCancel(const NoCancel&) = delete;
  NoCancel& operator=(const NoCancel&) = delete;
  ~NoCancel() { pthread_setcancelstate(previous_, nullptr); }

 private:
  int previous_ = 0;
};

// A lock that a forked child can simply open, whoever held it in the parent.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) sched_yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

// While a thread is inside the probe or a call that it wraps, every hook passes straight through. This keeps the
// driver's own calls, and signal handlers, out of half-written records.
class Inside {
 public:
  Inside() { set(true); }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { set(outer_); }

  static bool already() { return flag_; }

 private:
  static void set(bool value) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    flag_ = value;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  static inline constinit thread_local bool flag_ = false;
  bool outer_ = flag_;
};

template <class T>
std::uint64_t as_number(T* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace kerntime::probe
