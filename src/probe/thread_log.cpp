#include "probe/thread_log.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <functional>
#include <type_traits>
#include <utility>

#include "probe/beacons.hpp"
#include "probe/modules.hpp"
#include "probe/process.hpp"
#include "probe/sources.hpp"

namespace kerntime::probe {
namespace {

static_assert(std::is_trivial_v<ThreadLog>, "it lives in zeroed pages, touched only as they are needed");

constexpr std::uint64_t kNoAddress = 1ULL << 63U;  // tells a hash from an address among the keys

constinit std::atomic<std::uint32_t> thread_count{0};
constinit pthread_key_t exit_key{};
constinit pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;

constinit SpinLock spares_lock;
constinit ThreadLog* spares = nullptr;

// A thread's other destructors may call CUDA, so its log is given up only in a later round of them. The key's value
// points into this, and counts the rounds.
constinit std::array<char, 3> destructor_rounds{};

// An era ends with any call but a poll or a clock read, on any thread, since a poll may then learn something new.
// Calls only read the flag, unless there has been a poll, so they do not contend for it.
using detail::polled_in_era;
constinit std::atomic<std::uint64_t> poll_era{0};

void end_poll_era() {
  if (!polled_in_era.load(std::memory_order_relaxed)) return;
  polled_in_era = false;
  ++poll_era;
}

}  // namespace

ThreadLog* ThreadLog::take_spare() {
  const std::lock_guard lock(spares_lock);
  return spares != nullptr ? std::exchange(spares, spares->next_spare_) : nullptr;
}

ThreadLog* ThreadLog::create() {
  if (in_rerun()) return nullptr;
  const std::int64_t start = now();
  ThreadLog* log = take_spare();
  if (log == nullptr) {
    log = static_cast<ThreadLog*>(map_pages(sizeof(ThreadLog)));
    if (log == nullptr) {
      stop_recording(ENOMEM);
      return nullptr;
    }
    log->file_.set_thread(++thread_count);
    sources::log_program_start();
  }
  log->slow_since_ = start;
  log->begin_thread();
  pthread_once(&exit_key_once, [] { pthread_key_create(&exit_key, on_thread_exit); });
  pthread_setspecific(exit_key, destructor_rounds.data());
  return current_ = log;
}

void ThreadLog::begin_thread() {
  // The cache points into a thread's stack. A pthread_t is the top of that, so the same one means the same stack.
  if (thread_ != pthread_self()) stacks_.clear();
  thread_ = pthread_self();
  context_ = 0;
  size_at_thread_start_ = file_.size();
  file_.append(wire::Thread{.tid = static_cast<std::int32_t>(syscall(SYS_gettid)), .pthread = thread_});
}

void ThreadLog::end_thread() {
  constexpr std::size_t kBusy = 1 << 20;  // to map a window again is then little beside what the thread did
  beacon_ = {};
  flush_trailing_reads();
  if (file_.size() - size_at_thread_start_ >= kBusy) file_.release();
  const std::lock_guard lock(spares_lock);
  next_spare_ = std::exchange(spares, this);
}

void ThreadLog::light_beacon() {
  begin_slow();
  beacon_ = {0, thread_, as_number(python::thread_state()), static_cast<std::int32_t>(syscall(SYS_gettid))};
  show_beacon(beacon_);
}

void ThreadLog::on_thread_exit(void* rounds) {
  if (current_ == nullptr) return;
  if (rounds != &destructor_rounds.back()) {
    pthread_setspecific(exit_key, static_cast<char*>(rounds) + 1);
    return;
  }
  const KeepErrno keep;
  const Inside inside;
  std::exchange(current_, nullptr)->end_thread();
}

void ThreadLog::forget_in_child() {
  ThreadLog* own = std::exchange(current_, nullptr);
  if (own != nullptr && !Inside::already()) {  // else the driver forked, and the open call still points into the log
    own->file_.release();
    munmap(own, sizeof(ThreadLog));
  }
  spares = nullptr;
  spares_lock.unlock();
  LogFile::forget_all_in_child();
  sources::forget_in_child();
}

void ThreadLog::drop_unloaded_code() {
  if (generation_ == code_generation()) return;
  generation_ = code_generation();
  stacks_.clear();
  kernels_.clear();
}

KernelCache& ThreadLog::kernels() {
  drop_unloaded_code();
  return kernels_;
}

std::uint32_t ThreadLog::stack_id(ReturnSlot innermost) {
  drop_unloaded_code();
  const std::uint32_t id = stacks_.find(innermost);
  return within_python(id != 0 ? id : learn_stack(innermost));
}

std::uint32_t ThreadLog::within_python(std::uint32_t native) {
  const std::uint64_t key = python::is_known() ? python::stack_key(native) : 0;
  if (key == 0) return native;
  if (const std::uint32_t* id = python_ids_.find(key)) return *id;
  const std::uint32_t id = learn_python_stack(native);
  return python_ids_.insert(key) = id;
}

std::uint32_t ThreadLog::learn_python_stack(std::uint32_t native) {
  begin_slow();
  std::array<std::uint32_t, python::kDeepest> frames{};
  std::uint32_t depth = 0;
  python::walk([&](const python::Frame& frame) { frames[depth++] = python_frame_id(frame); });
  sources::keep_cells();
  file_.append(wire::PythonStack{.id = ++last_id_, .native = native, .depth = depth},
               std::as_bytes(std::span(frames.data(), depth)));
  return last_id_;
}

std::uint32_t ThreadLog::python_frame_id(const python::Frame& frame) {
  if (const std::uint32_t* id = python_ids_.find(frame.key())) return *id;
  Path text;
  const std::uint32_t file = text_id(frame.file(text));
  sources::keep(text);
  const std::uint32_t function = text_id(frame.function(text));
  const auto [line, mark] = frame.position();
  file_.append(wire::PythonFrame{.id = ++last_id_, .file = file, .function = function, .line = line, .mark = mark});
  return python_ids_.insert(frame.key()) = last_id_;
}

std::uint32_t ThreadLog::learn_stack(ReturnSlot innermost) {
  begin_slow();
  UnwoundStack stack = unwind(innermost);
  stacks_.remember(stack, last_id_ + 1);
  return log_stack(stack);
}

std::uint32_t ThreadLog::interrupted_stack_id() {
  UnwoundStack stack = unwind_interrupted();
  const std::string_view bytes(reinterpret_cast<const char*>(stack.addresses.data()),
                               stack.depth * sizeof(std::uintptr_t));
  const std::uint64_t key = (std::hash<std::string_view>{}(bytes) + code_generation()) | kNoAddress;
  const std::uint32_t* id = names_.find(key);
  return within_python(id != nullptr ? *id : names_.insert(key) = log_stack(stack));
}

std::uint32_t ThreadLog::log_stack(UnwoundStack& stack) {
  const std::span addresses(stack.addresses.data(), stack.depth);
  for (std::uintptr_t& address : addresses) address = locate(address);
  file_.append(wire::Stack{.id = ++last_id_, .depth = stack.depth}, std::as_bytes(addresses));
  return last_id_;
}

std::uint32_t ThreadLog::literal_id(const char* text) {
  if (std::exchange(last_literal_, text) == text) return last_literal_id_;
  if (const std::uint32_t* id = names_.find(as_number(text))) return last_literal_id_ = *id;
  last_literal_id_ = text_id(text);
  return names_.insert(as_number(text)) = last_literal_id_;
}

__attribute__((noinline)) std::uint32_t ThreadLog::text_id(std::string_view text) {
  const std::uint64_t key = std::hash<std::string_view>{}(text) | kNoAddress;
  if (const std::uint32_t* id = names_.find(key)) return *id;
  file_.append_text(wire::Name{.id = ++last_id_}, text);
  return names_.insert(key) = last_id_;
}

void ThreadLog::sample_return_path(std::uint64_t first_cycle, std::uint64_t last_cycle) {
  constexpr std::uint32_t kOneIn = 31;  // a prime, so that few loops have its period
  if (++unsampled_launches_ < kOneIn) return;
  unsampled_launches_ = 0;
  if (const std::uint32_t taken = nanoseconds_between(first_cycle, last_cycle))
    file_.append(wire::ReturnPath{.nanoseconds = taken});
}

void ThreadLog::begin_slow() {
  if (slow_since_ == 0) slow_since_ = now();
}

void ThreadLog::end_slow() {
  if (slow_since_ != 0) file_.append(wire::ProbeCost{.start = std::exchange(slow_since_, 0), .end = now()});
}

void ThreadLog::prepare() {
  constexpr std::size_t kRoomForOneCall = 1024;
  if (!file_.is_ready_for(kRoomForOneCall)) {
    begin_slow();
    file_.make_room(kRoomForOneCall);
  }
  end_slow();
}

bool ThreadLog::enter_context(std::uint64_t context) { return std::exchange(context_, context) != context; }

FullCall* ThreadLog::append(wire::Call call, const wire::Operands& operands) {
  if (call.op < wire::Op::clock_read && std::exchange(library_clock_, false)) {
    call.flags |= wire::flag::kAfterLibraryClock;
  }
  const auto tail = std::as_bytes(std::span(&operands, call.op == wire::Op::launch ? 0 : 1));
  return reinterpret_cast<FullCall*>(file_.append(call, tail));
}

void ThreadLog::flush_trailing_reads() {
  const std::uint64_t reads = std::exchange(reads_in_a_row_, 0);
  if (reads <= kLeadingReads) return;
  const std::uint64_t first = std::max<std::uint64_t>(kLeadingReads, reads - kTrailingReads);
  if (first != kLeadingReads) trailing_reads_[first % kTrailingReads].call.flags |= wire::flag::kAfterSkippedReads;
  for (std::uint64_t read = first; read < reads; ++read) {
    const FullCall& kept = trailing_reads_[read % kTrailingReads];
    append(kept.call, kept.operands);
  }
}

FullCall* ThreadLog::open_call(const wire::Call& call, const wire::Operands& operands) {
  flush_trailing_reads();
  prepare();
  wire::Call stamped = call;
  stamped.enter = now();
  end_poll_era();
  return append(stamped, operands);
}

__attribute__((noinline)) void ThreadLog::add_call(const FullCall& call) {
  if (!is_poll(call.call.op)) end_poll_era();
  if (!is_poll(call.call.op) || !is_repeated(call)) {
    flush_trailing_reads();
    append(call.call, call.operands);
  }
  end_slow();
}

__attribute__((noinline)) void ThreadLog::add_clock_read(const FullCall& read) {
  if (reads_in_a_row_ < kLeadingReads) {
    append(read.call, read.operands);
  } else {
    trailing_reads_[reads_in_a_row_ % kTrailingReads] = read;
  }
  ++reads_in_a_row_;
}

// Whether this thread has logged the same question and answer, from the same place, in this era. A success is logged
// twice, since another thread's call may have begun during the first, and seen no poll to end the era for.
bool ThreadLog::is_repeated(const FullCall& poll) {
  if (!polled_in_era.load(std::memory_order_relaxed)) polled_in_era = true;
  const std::array<std::uint64_t, 6> parts = {poll_era,        size_at_thread_start_, context_,
                                              poll.call.stack, poll.call.stream,      poll.operands.handle};
  const std::uint64_t key =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(parts.data()), sizeof parts}) | 1U;
  PollAnswer* last = polls_.find(key);
  if (last == nullptr) last = &polls_.insert(key);
  if (last->result != poll.call.result) *last = {poll.call.result, 0};
  if (last->times_logged == (poll.call.result == CUDA_SUCCESS ? 2 : 1)) return true;
  ++last->times_logged;
  return false;
}

// A loop may poll many streams or events in turn, and read the clock for a time limit. Its polls do not end a run of
// clock reads, and are left out with them.
__attribute__((noinline)) void ThreadLog::add_failed_poll(const FullCall& poll) {
  if (!is_repeated(poll)) {
    flush_trailing_reads();
  } else if (reads_in_a_row_ > kLeadingReads) {
    return;
  } else if (auto* last = size_after_failed_poll_ == file_.size() ? file_.last<FullCall>() : nullptr) {
    last->call.exit = poll.call.exit;
    return;
  }
  if (append(poll.call, poll.operands) != nullptr) size_after_failed_poll_ = file_.size();
}

}  // namespace kerntime::probe
