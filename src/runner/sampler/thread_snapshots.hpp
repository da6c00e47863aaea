// A thread's registers and the top of its stack, taken with no signal and without stopping it.
#pragma once

#include <optional>
#include <string>

#include "runner/descriptor.hpp"
#include "runner/processor.hpp"
#include "runner/sampler/remote_memory.hpp"

struct perf_event_mmap_page;

namespace kerntime {

struct ThreadSnapshot : Registers {
  std::string stack;  // from the stack pointer up
};

class ThreadSnapshots {
 public:
  ThreadSnapshots(pid_t pid, pid_t tid) : pid_(pid), tid_(tid) {}
  ThreadSnapshots(const ThreadSnapshots&) = delete;
  ThreadSnapshots& operator=(const ThreadSnapshots&) = delete;
  ~ThreadSnapshots();

  // There is none if the thread waits long for a core, or works long in the kernel.
  std::optional<ThreadSnapshot> take();

  // What the system would not permit, if anything.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

 private:
  [[nodiscard]] std::string system_call() const;
  bool open_timer();
  std::optional<ThreadSnapshot> take_running();

  pid_t pid_, tid_;
  Descriptor timer_;
  perf_event_mmap_page* ring_ = nullptr;
  bool is_armed_ = false;  // the timer has yet to give the sample that was last asked for
  std::string refusal_;
};

}  // namespace kerntime
