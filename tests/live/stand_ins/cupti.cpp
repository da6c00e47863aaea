// A CUPTI for the stand-in driver, with room for one client. With STAND_IN_CUPTI_TAKEN set, that room is taken.
// STAND_IN_CUPTI_VERSION gives it another version, and STAND_IN_CUPTI_STRETCH multiplies the length of each kernel.
// Serial records are never stretched, but are 1.8 µs longer, and STAND_IN_SERIAL_ERROR nanoseconds more if over 10 µs.
// STAND_IN_CUBIN names a module that is loaded from the start. Page faults take STAND_IN_FAULTS percent of each kernel,
// and with STAND_IN_NO_FAULTS set they cannot be followed.
// With STAND_IN_LOST_FAULTS, only their migrations are recorded.
// Each callback is followed by STAND_IN_CUPTI_DELAY nanoseconds of work.
#include <cupti.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <deque>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string_view>

#include "driver.hpp"

namespace {

union Record {
  CUpti_ActivityKernel8 kernel;
  CUpti_ActivityMemcpy5 copy;
  CUpti_ActivityGraphTrace graph;
  CUpti_ActivityUnifiedMemoryCounter2 migration;
};

// An entry's callback id is its place here.
constexpr std::array<std::string_view, 11> kEntries = {"",
                                                       "cuLaunchKernel",
                                                       "cuLaunchKernel_ptsz",
                                                       "cuLaunchUnheardOf",
                                                       "cuLaunchHostFunc",
                                                       "cuGraphLaunch",
                                                       "cuMemcpyDtoH_v2",
                                                       "cuMemcpyDtoH_v2_ptds",
                                                       "cuMemcpyDtoHAsync_v2",
                                                       "cuMemcpyHtoDAsync_v2",
                                                       "cuCtxSynchronize"};

std::atomic<CUpti_CallbackFunc> client;
void* client_data = nullptr;
thread_local bool is_entering = false;
std::array<std::atomic<bool>, kEntries.size()> enabled_callbacks;
std::array<std::atomic<bool>, CUPTI_ACTIVITY_KIND_COUNT> enabled_kinds;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
std::mutex records_lock;

// Call it with the lock held. It is never destroyed, since threads may launch while the process exits.
std::deque<Record>& waiting_records() {
  static auto& records = *new std::deque<Record>;
  return records;
}

// Far from the monotonic clock, as the real one's default is.
constexpr std::int64_t kEpoch = 1'000'000'000'000'000'000;

std::uint64_t timestamp() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<std::uint64_t>(kEpoch + time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

void spin_for(unsigned nanoseconds) {
  const std::uint64_t until = timestamp() + nanoseconds;
  while (timestamp() < until) {
  }
}

int call_between(const char* entry, void* parameters, const std::function<int(std::uint32_t)>& body) {
  static std::atomic<std::uint32_t> last_correlation;
  int result = 0;
  CUpti_CallbackData call{};
  call.functionName = entry;
  call.functionParams = parameters;
  call.functionReturnValue = &result;
  call.correlationId = ++last_correlation;
  const auto id = static_cast<CUpti_CallbackId>(std::ranges::find(kEntries, entry) - kEntries.begin());
  const CUpti_CallbackFunc callback = client;
  if (callback == nullptr || id == kEntries.size() || !enabled_callbacks[id]) return body(call.correlationId);
  for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    if (site == CUPTI_API_EXIT) result = body(call.correlationId);
    is_entering = (call.callbackSite = site) == CUPTI_API_ENTER;
    callback(client_data, CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
    is_entering = false;
    static const unsigned delay = stand_in::setting("STAND_IN_CUPTI_DELAY", 0);
    if (delay != 0) spin_for(delay);
  }
  return result;
}

std::uint32_t enter(const char* entry) {
  std::uint32_t given = 0;
  call_between(entry, nullptr, [&](std::uint32_t correlation) { return given = correlation, 0; });
  return given;
}

template <class Work>
Work work(CUpti_ActivityKind kind, std::uint32_t correlation, int device) {
  Work record{};
  record.kind = kind;
  record.correlationId = correlation;
  record.deviceId = static_cast<std::uint32_t>(device);
  record.start = timestamp();
  record.end = record.start + 1;
  return record;
}

void keep(const Record& record) {
  const std::lock_guard lock(records_lock);
  if (enabled_kinds[record.kernel.kind]) waiting_records().push_back(record);
}

void fault_during(const CUpti_ActivityKernel8& kernel) {
  static const unsigned percent = stand_in::setting("STAND_IN_FAULTS", 0);
  static const bool loses_faults = stand_in::setting("STAND_IN_LOST_FAULTS", 0) != 0;
  if (percent == 0) return;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD}) {
    if (kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT && loses_faults) continue;
    keep({.migration = {.kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
                        .counterKind = kind,
                        .value = kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT ? 3U : 1'000'000U,
                        .start = kernel.start,
                        .end = kernel.start + (kernel.end - kernel.start) * percent / 100,
                        .flags = CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_COHERENCE}});
  }
}

void load_module(const char* path) {
  std::ostringstream image;
  image << std::ifstream(path).rdbuf();
  CUpti_ModuleResourceData module{.cubinSize = image.view().size(), .pCubin = image.view().data()};
  const CUpti_ResourceData resource{.resourceDescriptor = &module};
  client.load()(client_data, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &resource);
}

void ran(std::uint32_t correlation, int device, const stand_in::Kernel& kernel) {
  auto record = work<CUpti_ActivityKernel8>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, correlation, device);
  static thread_local std::uint64_t busy_until = 0;  // a thread's kernels run one after another
  record.start =
      kernel.start != 0 ? static_cast<std::uint64_t>(kEpoch + kernel.start) : std::max(record.start, busy_until);
  static const unsigned stretch = stand_in::setting("STAND_IN_CUPTI_STRETCH", 1);
  record.end = record.start + kernel.nanoseconds * stretch;
  if (enabled_kinds[CUPTI_ACTIVITY_KIND_KERNEL]) {
    static const unsigned error = stand_in::setting("STAND_IN_SERIAL_ERROR", 0);
    record.kind = CUPTI_ACTIVITY_KIND_KERNEL;
    record.end = record.start + kernel.nanoseconds + 1800 + (kernel.nanoseconds > 10'000 ? error : 0);
  }
  static thread_local std::uint64_t last_start = 0;
  if (kernel.is_early) record.start = last_start;
  last_start = record.start;
  busy_until = record.end;
  record.name = kernel.name;
  record.gridX = static_cast<int>(kernel.grid[0]);
  record.gridY = static_cast<int>(kernel.grid[1]);
  record.gridZ = static_cast<int>(kernel.grid[2]);
  record.blockX = static_cast<int>(kernel.block[0]);
  record.blockY = static_cast<int>(kernel.block[1]);
  record.blockZ = static_cast<int>(kernel.block[2]);
  keep({.kernel = record});
  fault_during(record);
}

void copied(std::uint32_t correlation, int device, std::int64_t start) {
  auto record = work<CUpti_ActivityMemcpy5>(CUPTI_ACTIVITY_KIND_MEMCPY, correlation, device);
  record.start = static_cast<std::uint64_t>(kEpoch + start);
  record.end = record.start + 1;
  keep({.copy = record});
}

bool ran_whole_graph(std::uint32_t correlation, int device, std::uint64_t nanoseconds) {
  auto record = work<CUpti_ActivityGraphTrace>(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, correlation, device);
  record.end = record.start + nanoseconds;
  keep({.graph = record});
  return enabled_kinds[CUPTI_ACTIVITY_KIND_GRAPH_TRACE];
}

constexpr stand_in::Observer kObserver = {enter, call_between, ran, copied, ran_whole_graph};

template <class Out, class Value>
CUptiResult answer(Out* out, Value value) {
  *out = value;
  return CUPTI_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cupti.h names them in another style

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  return answer(version, stand_in::setting("STAND_IN_CUPTI_VERSION", CUPTI_API_VERSION));
}

CUptiResult cuptiGetTimestamp(std::uint64_t* time) { return answer(time, timestamp()); }

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  const bool taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return answer(text, taken ? "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED" : "CUPTI_ERROR_UNKNOWN");
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id, const char** name) {
  return id < kEntries.size() ? answer(name, kEntries[id].data()) : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback, void* data) {
  if (client != nullptr || std::getenv("STAND_IN_CUPTI_TAKEN") != nullptr) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  client_data = data;
  client = callback;
  stand_in::observe(&kObserver);
  return answer(subscriber, reinterpret_cast<CUpti_SubscriberHandle>(&client));
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  for (auto& enabled : enabled_callbacks) enabled = false;
  return answer(&client, nullptr);
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  const char* cubin = std::getenv("STAND_IN_CUBIN");
  if (cubin != nullptr && domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
    load_module(cubin);
  return domain == CUPTI_CB_DOMAIN_DRIVER_API ? answer(&enabled_callbacks.at(id), enable != 0) : CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize() {
  if (is_entering) std::abort();  // the real one frees what the rest of the call uses
  stand_in::observe(nullptr);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  return answer(&complete_buffer, complete);
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return answer(&enabled_kinds.at(kind), true); }

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig* /*counters*/,
                                                       std::uint32_t /*count*/) {
  return std::getenv("STAND_IN_NO_FAULTS") != nullptr ? CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return answer(&enabled_kinds.at(kind), false); }

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  const std::lock_guard lock(records_lock);
  std::deque<Record>& records = waiting_records();
  while (!records.empty()) {
    std::uint8_t* buffer = nullptr;
    std::size_t size = 0;
    std::size_t most_records = 0;
    request_buffer(&buffer, &size, &most_records);
    std::size_t used = 0;
    for (; !records.empty() && used + sizeof(Record) <= size; used += sizeof(Record)) {
      std::memcpy(buffer + used, &records.front(), sizeof(Record));
      records.pop_front();
    }
    complete_buffer(nullptr, 0, buffer, size, used);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used, CUpti_Activity** record) {
  std::uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Record);
  return next < buffer + used ? answer(record, reinterpret_cast<CUpti_Activity*>(next)) : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/, std::size_t* dropped) {
  return answer(dropped, 0U);
}

extern "C" CUptiResult cuptiProfilerInitialize(void* /*parameters*/) { return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES; }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
