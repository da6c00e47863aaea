// The page guard behind --watch-memory: it shows when the host touches memory that the GPU can reach.
//
// After every submission and every explicit wait, all pinned, registered and managed pages are inaccessible. The first
// touch faults, is logged, and opens the part of the allocation round it: for reading only, if it was a read. So from
// any of those calls to the next, memory with no logged access was not touched. Whatever breaks that promise is logged
// as unwatched.
#pragma once

#include <cstddef>
#include <cstdint>

#include "probe/call.hpp"

namespace kerntime::probe::guard {

void before(const Call& call);
void after(const Call& call);

// Returns false if the fault is not the guard's. Called from the signal handler, with every signal blocked.
bool handle_fault(std::uintptr_t address, bool writes);

// The kernel does not fault on a guarded page: it fails the system call. This opens a buffer for as long as it lives.
class OpenForSystem {
 public:
  OpenForSystem(const void* buffer, std::size_t bytes, bool writes, ReturnSlot caller);

  // Where it is not known which bytes are used, or how: the allocation round a pointer, or all of them.
  explicit OpenForSystem(const void* pointer);
  struct Everything {};
  explicit OpenForSystem(Everything /*tag*/);

  OpenForSystem(const OpenForSystem&) = delete;
  OpenForSystem& operator=(const OpenForSystem&) = delete;
  ~OpenForSystem();

 private:
  bool hold(std::uintptr_t start, std::uintptr_t end);

  std::uintptr_t start_ = 0, end_ = 0;
};

// A quick test that rules out most memory.
bool may_guard(const void* buffer, std::size_t bytes);

// For memory that the system will use at some later time: the allocation round a pointer, or all, even future ones.
void stop_guarding(const void* pointer);
void stop_guarding();

void open_all_in_child();

}  // namespace kerntime::probe::guard
