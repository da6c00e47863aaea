#include "probe/thread_log.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <functional>
#include <type_traits>
#include <utility>

#include "probe/modules.hpp"
#include "probe/process.hpp"

namespace kerntime::probe {
namespace {

static_assert(std::is_trivial_v<ThreadLog>, "it lives in zeroed pages, touched only as they are needed");

constexpr std::uint64_t kNoAddress = 1ULL << 63U;  // tells a hash from an address among the keys

constinit std::atomic<std::uint32_t> thread_count{0};
constinit pthread_key_t exit_key{};
constinit pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;

// A thread's last destructors may call CUDA after its ThreadLog is gone. The next one then goes on in the same file.
constinit thread_local LogFile closed_file{};

}  // namespace

ThreadLog* ThreadLog::create() {
  if (in_rerun()) return nullptr;
  const std::int64_t start = now();
  auto* log = static_cast<ThreadLog*>(map_pages(sizeof(ThreadLog)));
  if (log == nullptr) {
    stop_recording(ENOMEM);
    return nullptr;
  }
  log->slow_since_ = start;
  log->file_ = closed_file;
  if (log->file_.size() == 0) {
    log->file_.set_thread(++thread_count);
    log->file_.append(wire::Thread{.tid = static_cast<std::int32_t>(syscall(SYS_gettid)), .pthread = pthread_self()});
  }
  pthread_once(&exit_key_once, [] { pthread_key_create(&exit_key, destroy); });
  pthread_setspecific(exit_key, log);
  return current_ = log;
}

void ThreadLog::destroy(void* /*log*/) {
  if (current_ == nullptr) return;
  const Inside inside;
  current_->file_.release();
  closed_file = current_->file_;
  munmap(std::exchange(current_, nullptr), sizeof(ThreadLog));
}

void ThreadLog::forget_in_child() {
  if (!Inside::already()) destroy(nullptr);  // else the driver forked, and the open call still points into the log
  current_ = nullptr;
  closed_file = {};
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
  file_.append(wire::PythonStack{.id = ++last_id_, .native = native, .depth = depth},
               std::as_bytes(std::span(frames.data(), depth)));
  return last_id_;
}

std::uint32_t ThreadLog::python_frame_id(const python::Frame& frame) {
  if (const std::uint32_t* id = python_ids_.find(frame.key())) return *id;
  Path text;
  const std::uint32_t file = text_id(frame.file(text));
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

void ThreadLog::sample_way_back(std::uint64_t first_cycle, std::uint64_t last_cycle) {
  constexpr std::uint32_t kOneIn = 31;  // a prime, so that few loops have its period
  if (++unsampled_launches_ < kOneIn) return;
  unsampled_launches_ = 0;
  if (const std::uint32_t taken = nanoseconds_between(first_cycle, last_cycle))
    file_.append(wire::WayBack{.nanoseconds = taken});
}

void ThreadLog::begin_slow() {
  if (slow_since_ == 0) slow_since_ = now();
}

void ThreadLog::end_slow() {
  if (slow_since_ != 0) file_.append(wire::ProbeCost{.start = std::exchange(slow_since_, 0), .end = now()});
}

void ThreadLog::prepare() {
  constexpr std::size_t kRoomForOneCall = 1024;
  if (!file_.has_room(kRoomForOneCall)) {
    begin_slow();
    file_.slide(kRoomForOneCall);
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
  return append(stamped, operands);
}

__attribute__((noinline)) void ThreadLog::add_call(const FullCall& call) {
  flush_trailing_reads();
  append(call.call, call.operands);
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

__attribute__((noinline)) void ThreadLog::add_failed_poll(const FullCall& poll) {
  if (last_poll_ != nullptr && size_after_poll_ == file_.size() && last_poll_->call.stack == poll.call.stack &&
      last_poll_->call.stream == poll.call.stream && last_poll_->operands.handle == poll.operands.handle &&
      file_.has_room(0)) {
    last_poll_->call.exit = poll.call.exit;
    return;
  }
  flush_trailing_reads();
  last_poll_ = append(poll.call, poll.operands);
  size_after_poll_ = file_.size();
}

}  // namespace kerntime::probe
