#pragma once

#include <pthread.h>

#include <array>
#include <cstdint>

#include "probe/fixed_map.hpp"
#include "probe/kernels.hpp"
#include "probe/log_file.hpp"
#include "probe/python.hpp"
#include "probe/stack_cache.hpp"
#include "probe/stopwatch.hpp"
#include "wire/samples.hpp"

namespace kerntime::probe {

// A call with its operands, as it lies in the log.
struct FullCall {
  wire::Call call;
  wire::Operands operands;
};

// One thread's log, and the caches that keep it short. Use it only while Inside.
// A thread that ends leaves it to the next new one, so that a short thread costs neither a file nor fresh pages.
class ThreadLog {
 public:
  // The calling thread's, or null if recording has stopped.
  static ThreadLog* get() { return current_ != nullptr ? current_ : create(); }
  static void forget_in_child();

  // A library read the clock, perhaps for a timer that the probe cannot see. The thread's next call says so.
  static void note_library_clock() { library_clock_ = true; }

  std::uint32_t stack_id(ReturnSlot innermost);
  std::uint32_t interrupted_stack_id();        // from a signal handler
  std::uint32_t literal_id(const char* text);  // for text that never moves
  std::uint32_t text_id(std::string_view text);

  // Logs a call that is about to begin, and stamps its entry. The record is valid until the next call begins.
  FullCall* open_call(const wire::Call& call, const wire::Operands& operands);

  // Logs a call that is over, with the times that it holds.
  void add_call(const FullCall& call);
  void add_clock_read(const FullCall& read);
  void flush_trailing_reads();

  // A poll that repeats one since the last other call only lengthens the last record.
  void add_failed_poll(const FullCall& poll);

  // Follows every launch, and logs a few. Each is timed, since a path that is rarely taken would be slow for that.
  void sample_return_path(std::uint64_t first_cycle, std::uint64_t last_cycle);

  // Brackets a slow path, so that the analysis can take its time out.
  void begin_slow();
  void end_slow();

  // Makes room for a call now, so that the cost of a new window is not inside it.
  void prepare();

  // A thread is sampled from its first submission on, and only while it is away from CUDA.
  void enter_cuda(bool submits) {
    beacon_.left_cuda = 0;
    if (beacon_.tid == 0 && submits) light_beacon();
  }
  void leave_cuda(std::int64_t time) { beacon_.left_cuda = beacon_.tid != 0 ? time : 0; }

  LogFile& file() { return file_; }
  KernelCache& kernels();

  // Returns whether the context is new to this thread's log.
  bool enter_context(std::uint64_t context);
  [[nodiscard]] bool has_context() const { return context_ != 0; }

 private:
  // A loop that only reads the clock could fill the disk. Of such a run, the first and last reads are kept.
  static constexpr std::uint32_t kLeadingReads = 4096, kTrailingReads = 64;

  struct PollAnswer {
    std::int32_t result, times_logged;
  };

  __attribute__((cold, noinline)) static ThreadLog* create();
  static ThreadLog* take_spare();
  static void on_thread_exit(void* rounds);
  void begin_thread();
  void end_thread();
  __attribute__((cold, noinline)) void light_beacon();

  __attribute__((cold, noinline)) std::uint32_t learn_stack(ReturnSlot innermost);
  std::uint32_t log_stack(UnwoundStack& stack);
  std::uint32_t within_python(std::uint32_t native);
  __attribute__((cold, noinline)) std::uint32_t learn_python_stack(std::uint32_t native);
  std::uint32_t python_frame_id(const python::Frame& frame);
  void drop_unloaded_code();
  bool is_repeated(const FullCall& poll);
  FullCall* append(wire::Call call, const wire::Operands& operands);

  static inline constinit thread_local ThreadLog* current_ = nullptr;
  static inline constinit thread_local bool library_clock_ = false;

  LogFile file_;
  std::uint32_t last_id_, generation_, last_literal_id_, unsampled_launches_;
  const char* last_literal_;
  std::uint64_t context_;
  std::int64_t slow_since_;
  wire::Beacon beacon_;
  std::size_t size_after_failed_poll_, size_at_thread_start_;
  pthread_t thread_;
  ThreadLog* next_spare_;
  std::uint64_t reads_in_a_row_;
  std::array<FullCall, kTrailingReads> trailing_reads_;
  FixedMap<std::uint32_t, 2048> names_;
  FixedMap<PollAnswer, 1 << 14> polls_;
  KernelCache kernels_;
  StackCache stacks_;
  FixedMap<std::uint32_t, 1 << 16> python_ids_;  // of stacks and of frames
};

}  // namespace kerntime::probe
