#include "probe/gpu_records.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <memory>
#include <utility>

#include "cupti/library.hpp"
#include "probe/activity_log.hpp"
#include "probe/device_code.hpp"
#include "probe/driver.hpp"
#include "probe/fault_handler.hpp"
#include "probe/opaque_calls.hpp"
#include "probe/prefault.hpp"
#include "probe/process.hpp"
#include "probe/recorder.hpp"
#include "probe/window.hpp"
#include "wire/environment.hpp"

namespace kerntime::probe {
namespace {

using wire::NoticeKind;

constexpr std::size_t kBufferBytes = 1 << 20;
constexpr timespec kFlushPeriod{.tv_nsec = 250'000'000};  // what a killed program can lose
// A flush gives CUPTI some 20 ms to turn the driver's events into records, and what is left then is lost, the faults
// first. The events of 50 ms of page faults can be too many for that.
constexpr timespec kMigrationFlushPeriod{.tv_nsec = 5'000'000};
constexpr std::array kKinds = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                               CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_OVERHEAD};

enum class State { unused, ours, lent, over };

constinit Cupti cupti{};
constinit CUpti_SubscriberHandle subscriber = nullptr;
constinit pid_t owner = 0;  // a child must not touch CUPTI, even one that ran no fork handlers
constinit std::mutex state_lock;
constinit State state = State::unused;
constinit bool wants_migrations = false, records_migrations = false;

enum class GraphRecords : std::uint8_t { by_node, undecided, whole };
constinit std::atomic<GraphRecords> graph_records{GraphRecords::by_node};
constinit std::atomic<bool> has_large_graph{false}, has_unlisted_graph{false};

// Buffers are reused: fresh pages would fault inside the program's launches.
constinit std::array<std::atomic<std::uint8_t*>, 16> spare_buffers{};

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = nullptr;
  for (auto& spare : spare_buffers) {
    if (*buffer == nullptr) *buffer = spare.exchange(nullptr);
  }
  if (*buffer == nullptr) *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *bytes = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

// CUPTI keeps its default clock, which a program that takes over would expect. The closest of a few paired readings
// gives the distance to ours.
std::int64_t clock_offset() {
  std::int64_t offset = 0;
  std::int64_t narrowest = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    std::uint64_t theirs = 0;
    const std::int64_t before = monotonic_now();
    cupti.timestamp(&theirs);
    const std::int64_t width = monotonic_now() - before;
    if (width < narrowest) offset = before + width / 2 - static_cast<std::int64_t>(theirs);
    narrowest = std::min(narrowest, width);
  }
  return offset;
}

constinit std::int64_t to_monotonic = 0;

void take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t used) {
  const KeepErrno keep;
  const Inside inside;
  if (recording()) {
    prefault::serve_orders();  // a buffer fills sooner than a window of the log does
    log_activities(cupti, buffer, used, to_monotonic);
    std::size_t dropped = 0;
    cupti.dropped_records(context, stream, &dropped);
    if (dropped != 0) notice(NoticeKind::gpu_records_dropped, {}, dropped);
  }
  for (auto& spare : spare_buffers) {
    std::uint8_t* none = nullptr;
    if (spare.compare_exchange_strong(none, buffer)) return;
  }
  std::free(buffer);
}

constexpr std::uint32_t kCallbackIds = 2048;

__attribute__((cold, noinline)) void report_missed_call(CUpti_CallbackId id, const char* name) {
  static constinit std::array<std::atomic<bool>, kCallbackIds> reported{};
  if (!observing() || reported[id % kCallbackIds].exchange(true)) return;
  const KeepErrno keep;
  const Inside inside;
  notice(NoticeKind::missed_entry, name);
}

__attribute__((cold, noinline)) void on_module(const CUpti_ResourceData& resource) {
  static constinit std::atomic<bool> reported{false};
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  const DeviceCode code({module.pCubin, module.cubinSize});
  const KeepErrno keep;
  const Inside inside;
  if (!reported && code.launches_from_gpu() && !reported.exchange(true)) notice(NoticeKind::launches_from_gpu);
  code.each_debug_function([](std::string_view name) { notice(NoticeKind::debug_kernel, name); });
}

__attribute__((hot)) void on_driver_call(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                         const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) return on_module(*static_cast<const CUpti_ResourceData*>(data));
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  const bool enters = call.callbackSite == CUPTI_API_ENTER;
  if (Recorder* recorder = Recorder::active())
    return enters ? recorder->correlate(call.correlationId) : recorder->note_end();
  if (enters) report_missed_call(id, call.functionName);
}

// An entry point that is newer than the probe. A program that links to it passes the probe by.
bool is_unheard_of(const char* symbol) {
  void* in_driver = needs_opaque_wrapper(symbol) ? driver_symbol(symbol) : nullptr;
  return in_driver != nullptr && real_dlsym()(RTLD_DEFAULT, symbol) == in_driver;
}

// Of the rest, only calls that submit work get a callback: it is what joins a GPU record to its call.
void enable_callbacks() {
  for (CUpti_CallbackId id = 1; id < kCallbackIds; ++id) {
    const char* text = nullptr;
    if (cupti.callback_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &text) != CUPTI_SUCCESS || text == nullptr) continue;
    const std::string_view name = text;
    if (name.starts_with("cuLaunch") || name.starts_with("cuMemcpy") || name.starts_with("cuMemset") ||
        name.starts_with("cuGraphLaunch") || is_unheard_of(text)) {
      cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
  cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  dlerror();
}

void leave_cupti() {
  for (const CUpti_ActivityKind kind : kKinds) cupti.disable(kind);
  if (std::exchange(records_migrations, false)) cupti.disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  if (graph_records.exchange(GraphRecords::by_node) != GraphRecords::by_node)
    cupti.disable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  cupti.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cupti.unsubscribe(subscriber);
}

void* flush_periodically(void* /*unused*/) {
  const Inside inside;
  while (true) {
    nanosleep(&kFlushPeriod, nullptr);
    const std::lock_guard lock(state_lock);
    if (state == State::lent) continue;
    if (state != State::ours) return nullptr;
    if (recording() && !window::is_over()) {
      cupti.flush(0);
      continue;
    }
    leave_cupti();  // the rest of a long job runs at its own speed
    state = State::over;
    finish_recording();
  }
}

void* flush_migrations(void* /*unused*/) {
  const Inside inside;
  while (true) {
    nanosleep(&kMigrationFlushPeriod, nullptr);
    const std::lock_guard lock(state_lock);
    if (state == State::over) return nullptr;
    if (records_migrations && recording()) cupti.flush(0);
  }
}

void start_thread(void* (*run)(void*)) {
  const BlockedSignals blocked;  // the program's signals are not for our thread
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, run, nullptr) == 0) pthread_detach(thread);
}

void flush_at_exit() {
  if (getpid() != owner) return;
  const Inside inside;
  const std::lock_guard lock(state_lock);
  if (state == State::ours) cupti.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  state = State::over;
}

// The thread that held the lock at the fork is not in the child.
void forget_in_child() {
  std::construct_at(&state_lock);
  state = State::over;
}

bool subscribe(Path& problem) {
  const auto fails = [&](CUptiResult result) { return refused(cupti, result, problem); };
  if (fails(cupti.subscribe(&subscriber, on_driver_call, nullptr))) return false;
  to_monotonic = clock_offset();
  if (fails(cupti.register_buffers(give_buffer, take_buffer)) ||
      std::ranges::any_of(kKinds, [&](CUpti_ActivityKind kind) { return fails(cupti.enable(kind)); })) {
    leave_cupti();
    return false;
  }
  enable_callbacks();
  return true;
}

bool become_client(Path& problem) {
  int version = 0;
  ask(driver().version, &version);
  if (!load_cupti(cupti, real_dlsym(), version, wire::variable(wire::kCuptiDirsVariable), problem) ||
      !subscribe(problem))
    return false;
  // It must be on before any graph is made: turned on later, it crashes the launch.
  if (cupti.is_switchable && wire::number_in(wire::kWholeGraphsVariable) != 0 &&
      cupti.enable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE) == CUPTI_SUCCESS) {
    graph_records = GraphRecords::undecided;
  }
  return true;
}

void enable_migrations() {
  const auto counter = [](CUpti_ActivityUnifiedMemoryCounterKind kind) {
    return CUpti_ActivityUnifiedMemoryCounterConfig{CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_SINGLE_DEVICE,
                                                    kind, 0, 1};
  };
  std::array counters = {counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT),
                         counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD),
                         counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH)};
  CUptiResult result = cupti.configure_migrations != nullptr
                           ? cupti.configure_migrations(counters.data(), counters.size())
                           : CUPTI_ERROR_NOT_SUPPORTED;
  if (result == CUPTI_SUCCESS) result = cupti.enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  records_migrations = result == CUPTI_SUCCESS;
  if (records_migrations) return;
  const char* text = "an unknown error";
  cupti.result_string(result, &text);
  notice(NoticeKind::migrations_absent, text);
}

void yield_to_program() {
  if (!observing()) return;
  const KeepErrno keep;
  const Inside inside;
  const std::lock_guard lock(state_lock);
  if (state == State::over || state == State::lent) return;
  if (state == State::ours) leave_cupti();
  state = State::over;
  notice(NoticeKind::gpu_records_yielded);
}

// Every client call takes at most four word-sized arguments, so one forwarder serves them all.
using ClientCall = CUptiResult (*)(void*, void*, void*, void*);

CUptiResult forward_client_call(const char* symbol, void* a, void* b, void* c, void* d) {
  yield_to_program();
  void* real = real_dlsym()(RTLD_NEXT, symbol);
  if (void* library = real == nullptr ? loaded_cupti() : nullptr) real = real_dlsym()(library, symbol);
  return real != nullptr ? reinterpret_cast<ClientCall>(real)(a, b, c, d) : CUPTI_ERROR_NOT_INITIALIZED;
}

}  // namespace

void start_gpu_records() {
  const std::lock_guard lock(state_lock);
  if (state != State::unused) return;
  Path problem;
  if (!become_client(problem)) {
    state = State::over;
    notice(NoticeKind::gpu_records_absent, problem.view());
    return;
  }
  state = State::ours;
  owner = getpid();
  notice(NoticeKind::gpu_records_on);
  std::atexit(flush_at_exit);
  pthread_atfork(nullptr, nullptr, forget_in_child);
  start_thread(flush_periodically);
}

void start_migration_records() {
  const std::lock_guard lock(state_lock);
  wants_migrations = true;
  if (state == State::ours) enable_migrations();
  if (records_migrations || state == State::lent) start_thread(flush_migrations);
}

void flush_gpu_records() {
  const std::lock_guard lock(state_lock);
  if (state == State::ours) cupti.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

wire::Loan lend_cupti() {
  const std::lock_guard lock(state_lock);
  if (state != State::ours) return wire::Loan::none;
  if (graph_records == GraphRecords::whole) return wire::Loan::kept;
  leave_cupti();
  state = State::lent;
  return wire::Loan::lent;
}

void take_cupti_back() {
  const std::lock_guard lock(state_lock);
  if (state != State::lent) return;
  Path problem;
  state = subscribe(problem) ? State::ours : State::over;
  if (state == State::over) return notice(NoticeKind::gpu_records_yielded);
  if (wants_migrations) enable_migrations();
}

bool may_record_graphs_whole() { return graph_records != GraphRecords::by_node; }

void note_graph(std::size_t kernels, bool is_all_listed) {
  constexpr std::size_t kLarge = 100;  // below this, the kernels' own times are worth what they cost
  if (kernels >= kLarge) has_large_graph = true;
  if (!is_all_listed) has_unlisted_graph = true;
}

__attribute__((noinline)) void choose_graph_records() {
  if (graph_records != GraphRecords::undecided) return;
  const std::lock_guard lock(state_lock);
  if (graph_records != GraphRecords::undecided) return;
  const bool whole = has_large_graph && !has_unlisted_graph;
  if (!whole) cupti.disable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  graph_records = whole ? GraphRecords::whole : GraphRecords::by_node;
}

#define KERNTIME_CLIENT_CALLS(X)    \
  X(cuptiSubscribe)                 \
  X(cuptiSubscribe_v2)              \
  X(cuptiActivityRegisterCallbacks) \
  X(cuptiActivityRegisterTimestampCallback) X(cuptiActivityEnable) X(cuptiFinalize)

#define KERNTIME_DEFINE(symbol)                                                           \
  KERNTIME_EXPORT CUptiResult kerntime_##symbol(void*, void*, void*, void*) asm(#symbol); \
  CUptiResult kerntime_##symbol(void* a, void* b, void* c, void* d) { return forward_client_call(#symbol, a, b, c, d); }
KERNTIME_CLIENT_CALLS(KERNTIME_DEFINE)

void* cupti_client_wrapper(std::string_view symbol) {
#define KERNTIME_MATCH(name) \
  if (symbol == #name) return reinterpret_cast<void*>(&kerntime_##name);
  KERNTIME_CLIENT_CALLS(KERNTIME_MATCH)
  return nullptr;
}

}  // namespace kerntime::probe
