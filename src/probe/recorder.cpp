#include "probe/recorder.hpp"

#include <pthread.h>

#include "probe/blocks.hpp"
#include "probe/driver.hpp"
#include "probe/gpu_records.hpp"
#include "probe/graphs.hpp"
#include "probe/host_pointers.hpp"
#include "probe/modules.hpp"
#include "probe/prelude.hpp"
#include "probe/process.hpp"
#include "probe/python.hpp"
#include "probe/window.hpp"

namespace kerntime::probe {
namespace {

using wire::Op;

constinit std::atomic<bool> started{false};

__attribute__((cold, noinline)) void start_cuda_once(ThreadLog& log) {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  const NoCancel no_cancel;
  log.begin_slow();
  pthread_once(&once, [] {
    note_cuda_in_use();
    trust_cycle_counter_if_kernel_does();
    window::announce();
    if (!python::unknown_version().empty()) notice(wire::NoticeKind::unknown_python, python::unknown_version());
    start_gpu_records();
    started = true;
  });
}

__attribute__((cold, noinline)) void follow_managed_memory(ThreadLog& log) {
  static constinit std::atomic<bool> followed{false};
  if (followed.exchange(true)) return;
  const NoCancel no_cancel;
  log.begin_slow();
  start_migration_records();
}

void log_device_once(CUdevice device) {
  static constinit std::atomic<std::uint64_t> logged{0};
  const std::uint64_t bit = 1ULL << (static_cast<unsigned>(device) % 64);
  const std::uint64_t earlier = logged.fetch_or(bit);
  if ((earlier & bit) != 0) return;

  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    ask(driver().device_attribute, &value, which, device);
    return value;
  };
  wire::Device record{.ordinal = device,
                      .major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                      .minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                      .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                      .threads_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                      .pci_domain = attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                      .pci_bus = attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                      .pci_device = attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)};
  std::array<char, 256> name{};
  ask(driver().device_name, name.data(), static_cast<int>(name.size() - 1), device);
  ask(driver().version, &record.driver_version);
  ProcessLog()->append_text(record, name.data());
  log_new_modules();
  if (earlier == 0) log_ancestors();
}

// Asking for the context adds 60 ns to a launch. While the process has had only one, the answer is known.
constinit std::atomic<std::uint64_t> first_context{0};
constinit std::atomic<bool> several_contexts{false};

void count_context(std::uint64_t context) {
  std::uint64_t first = 0;
  if (!first_context.compare_exchange_strong(first, context) && first != context) several_contexts = true;
}

__attribute__((noinline)) void log_current_context(ThreadLog& log) {
  CUcontext context = nullptr;
  if (!ask(driver().current_context, &context) || context == nullptr || !log.enter_context(as_number(context))) return;
  log.begin_slow();
  count_context(as_number(context));
  CUdevice device = 0;
  if (!ask(driver().context_device, &device)) {  // current, but not yet initialised: ask again at the next call
    log.enter_context(0);
    return;
  }
  log_device_once(device);
  log.file().append(wire::Context{.device = device, .handle = as_number(context)});
}

__attribute__((noinline)) void read_answers(Call& call) {
  wire::Operands& operands = call.operands;
  take_answers(call);
  if (call.op == Op::start_up && operands.handle != 0) count_context(operands.handle);
  if (call.op == Op::allocate && operands.memory == wire::Memory::unknown) operands.memory = memory_at(operands.handle);
  if (call.op == Op::external_order) several_contexts = true;  // it may have made a green one
  if (call.op == Op::create_graph) call.flags |= flags_of_graph(call.graph);
  if (call.op == Op::allocate || call.op == Op::free || call.op == Op::end_context) forget_addresses();
  if (is_explicit_wait(call.op)) log_new_modules();
}

// A struct is uploaded whole. Anything larger is taken for data, in which looking would cost too much.
bool uploads_host_pointer(const Call& call) {
  constexpr std::size_t kLargestStruct = 256;
  const wire::Operands& copy = call.operands;
  return copy.other_memory == wire::Memory::pageable && copy.memory == wire::Memory::device &&
         copy.bytes <= kLargestStruct && (call.flags & wire::flag::kStrided) == 0 &&
         holds_host_pointer({reinterpret_cast<const std::byte*>(copy.other), copy.bytes});
}

// Returns whether the call is to be logged.
__attribute__((cold, noinline)) bool follow_window(ThreadLog& log, Op op) {
  if (op == Op::start_profile) window::profiler_started();
  if (op == Op::stop_profile) window::profiler_stopped();
  if (window::admits(op)) return true;
  log.end_slow();
  return false;
}

}  // namespace

__attribute__((hot, noinline, flatten)) void Recorder::before(Call& call) {
  log_ = ThreadLog::get();
  if (log_ == nullptr) return;
  if (!started.load(std::memory_order_acquire)) start_cuda_once(*log_);
  if (call.op == Op::launch_graph) choose_graph_records();
  if (window::is_limited() && !follow_window(*log_, call.op)) return;
  log_->enter_cuda(call.op == Op::launch || call.op == Op::launch_graph || call.op == Op::copy);
  if (call.op == Op::allocate && call.operands.memory == wire::Memory::managed) follow_managed_memory(*log_);
  if (call.op != Op::launch || !log_->has_context() || several_contexts.load(std::memory_order_relaxed)) {
    log_current_context(*log_);
  }
  wire::Call header{.op = call.op,
                    .flags = call.flags,
                    .name = log_->literal_id(call.name),
                    .stack = log_->stack_id(call.caller),
                    .stream = call.stream};
  if (is_poll(call.op)) {
    log_->prepare();
    header.enter = now();
    record_ = &(poll_ = {header, call.operands});
  } else {
    record_ = log_->open_call(header, call.operands);
  }
  active_ = this;
}

__attribute__((hot, noinline, flatten)) void Recorder::after(Call& call) {
  active_ = nullptr;
  if (record_ == nullptr) return;
  const std::uint64_t exit_cycle = cycle_count();
  const std::int64_t exit = time_at(exit_cycle);
  log_->leave_cuda(exit);
  const std::int64_t entered = record_->call.enter;
  const bool succeeded = call.result == CUDA_SUCCESS;
  if (call.op != Op::launch) {
    if (succeeded) read_answers(call);
    record_->operands = call.operands;
  }
  record_->call.flags |= call.flags | (printed_ ? wire::flag::kPrinted : 0);
  record_->call.correlation = correlation_;
  record_->call.result = call.result;
  std::atomic_ref(record_->call.exit).store(exit, std::memory_order_release);

  if (call.op == Op::launch) {
    log_launch(*log_, call.launch, succeeded);
    log_->sample_return_path(ended_at_cycle_, exit_cycle);
  } else if (is_poll(call.op)) {
    call.result == CUDA_ERROR_NOT_READY ? log_->add_failed_poll(poll_) : log_->add_call(poll_);
  } else if (call.op == Op::copy) {
    if (succeeded && uploads_host_pointer(call)) log_->file().append(wire::HostPointer{});
  } else if (call.op == Op::create_graph && succeeded) {
    log_graph_nodes(*log_, call.graph);
  } else if (call.op == Op::unload_code || call.op == Op::end_context) {
    code_unloaded();
  }
  if (prelude::is_open() && !is_poll(call.op)) prelude::close(*log_, call, entered);
  log_->end_slow();
}

void record_moment(const char* name, Op op, const wire::Operands& operands, ReturnSlot caller) {
  ThreadLog* log = window::admits(op) ? ThreadLog::get() : nullptr;
  if (log == nullptr) return;
  const std::int64_t time = now();
  const std::uint32_t stack = caller != nullptr ? log->stack_id(caller) : 0;
  log->add_call({{.op = op, .name = log->literal_id(name), .stack = stack, .enter = time, .exit = time}, operands});
}

}  // namespace kerntime::probe
