// A libcuda.so.1 with two devices, on which all work finishes at once. With STAND_IN_NO_DEVICE set, it finds none.
// A kernel called "crash" leaves an error that stays until the device is reset.
// Only a kernel called "spin" takes time: a microsecond for each byte of shared memory that its launch asks for.
// So does "early_spin", whose record begins with that of the kernel before it.
// A wait for it sleeps, unless STAND_IN_SPINS is set.
#include "driver.hpp"

#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "queue.hpp"

struct CUctx_st {
  CUdevice device;
};
struct CUfunc_st {
  std::string name;
};
struct CUgraphNode_st {
  CUevent recorded;
  CUDA_KERNEL_NODE_PARAMS kernel;  // if it has a function
};
struct CUgraph_st {
  std::vector<stand_in::Kernel> kernels;
  std::vector<CUgraphNode> nodes;
  bool broken = false;
};
struct CUstream_st {
  CUgraph capture = nullptr;
};

namespace {

std::array<CUctx_st, 2> contexts = {{{0}, {1}}};
std::atomic<const stand_in::Observer*> observer;
std::atomic<int> unprinted_lines;
std::atomic<int> waits;
std::atomic<CUresult> sticky_error;
std::atomic<unsigned char> device_byte;  // what every byte of device memory holds
thread_local CUcontext current = nullptr;
thread_local const char* last_entry = "";

template <class Object>
Object* make(Object object = {}) {
  static std::mutex lock;
  static auto& all = *new std::list<Object>;  // GPU records name kernels even after static destructors have run
  const std::lock_guard guard(lock);
  return &all.emplace_back(std::move(object));
}

template <class Out, class Value>
CUresult answer(Out* out, Value value) {
  *out = value;
  return CUDA_SUCCESS;
}

CUgraph capture_of(CUstream stream) {
  const bool built_in = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return built_in ? nullptr : stream->capture;
}

std::uint32_t enter(const char* entry) {
  last_entry = entry;
  return observer != nullptr ? observer.load()->enter(entry) : 0;
}

// A kernel called "greet" uses printf.
void run(std::uint32_t correlation, stand_in::Kernel kernel) {
  kernel.is_early = std::strcmp(kernel.name, "early_spin") == 0;
  if (kernel.is_early || std::strcmp(kernel.name, "spin") == 0) {
    kernel.nanoseconds = kernel.shared_bytes * 1000ULL;
    kernel.start = stand_in::queue::add(std::chrono::nanoseconds(kernel.nanoseconds)).time_since_epoch().count();
  }
  if (std::strcmp(kernel.name, "crash") == 0) sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
  if (std::strcmp(kernel.name, "greet") == 0) ++unprinted_lines;
  if (observer != nullptr) observer.load()->ran(correlation, current->device, kernel);
}

CUresult launch(const char* entry, const stand_in::Kernel& kernel, CUstream stream) {
  constexpr unsigned kLargestBlock = 1024;
  const std::uint32_t correlation = enter(entry);
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  if (sticky_error != CUDA_SUCCESS) return sticky_error;
  if (kernel.block[0] * kernel.block[1] * kernel.block[2] > kLargestBlock) return CUDA_ERROR_INVALID_VALUE;
  if (CUgraph graph = capture_of(stream)) {
    graph->kernels.push_back(kernel);
    graph->nodes.push_back(
        make(CUgraphNode_st{.kernel = {make(CUfunc_st{kernel.name}), kernel.grid[0], kernel.grid[1], kernel.grid[2],
                                       kernel.block[0], kernel.block[1], kernel.block[2]}}));
  } else {
    run(correlation, kernel);
  }
  return CUDA_SUCCESS;
}

CUresult copy(const char* entry, bool blocks = true) {
  const std::uint32_t correlation = enter(entry);
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  if (blocks) stand_in::queue::drain();
  const std::int64_t start = stand_in::queue::idle_from().time_since_epoch().count();
  if (observer != nullptr) observer.load()->copied(correlation, current->device, start);
  return CUDA_SUCCESS;
}

bool is_pageable(const void* address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* answer = &type;
  cuPointerGetAttributes(1, &attribute, &answer, reinterpret_cast<CUdeviceptr>(address));
  return type == 0;
}

CUresult download(const char* entry, void* to, std::size_t bytes) {
  std::memset(to, device_byte, bytes);
  return copy(entry);
}

CUresult wait_for_work(const char* entry) {
  enter(entry);
  ++waits;
  stand_in::queue::drain();
  for (int lines = unprinted_lines.exchange(0); lines > 0; --lines) {
    std::puts("hello from the GPU");
    std::fflush(stdout);
  }
  return sticky_error;
}

CUresult wait_for_stream(const char* entry, CUstream stream) {
  if (capture_of(stream) == nullptr) return wait_for_work(entry);
  stream->capture->broken = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

void (*log_callback)(void*, int, char*, std::size_t) = nullptr;
void* log_data = nullptr;

// As the real driver does, through vfprintf, which the compiler must not turn into another function.
void print_log(const char* format, ...) {  // NOLINT(*-variadic*)
  const volatile auto print = &std::vfprintf;
  va_list arguments;
  va_start(arguments, format);
  if (std::getenv("CUDA_LOG_FILE") != nullptr) print(stdout, format, arguments);
  va_end(arguments);
}

CUresult refuse(std::string reason) {
  print_log("%s\n", reason.c_str());
  if (log_callback != nullptr) log_callback(log_data, 0, reason.data(), reason.size());
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult future_stream_synchronize(CUstream /*stream*/, int* version) {
  *version = stand_in::kFutureVersion;
  return wait_for_work(__func__);
}

}  // namespace

void stand_in::observe(const Observer* new_observer) { observer = new_observer; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h names them in another style
extern "C" {

const char* stand_in_last_entry() { return last_entry; }
int stand_in_waits() { return waits; }
void stand_in_fill_device_memory(unsigned char byte) { device_byte = byte; }

CUresult cuInit(unsigned /*flags*/) {
  return std::getenv("STAND_IN_NO_DEVICE") != nullptr ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuProfilerStart() { return CUDA_SUCCESS; }
CUresult cuProfilerStop() { return CUDA_SUCCESS; }

CUresult cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  std::snprintf(name, static_cast<std::size_t>(length), "Stand-in %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, 9);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(value, 0);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, 4);
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return answer(value, 0x3b);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return answer(value, 2048);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) { return answer(context, &contexts.at(device)); }
CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* /*flags*/, int* active) {
  return answer(active, device == 0);
}
CUresult cuDeviceGetCount(int* count) { return answer(count, static_cast<int>(contexts.size())); }
CUresult cuDevicePrimaryCtxReset(CUdevice /*device*/) { return answer(&sticky_error, CUDA_SUCCESS); }
CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }
CUresult cuCtxGetCurrent(CUcontext* context) { return answer(context, current); }
CUresult cuCtxGetDevice(CUdevice* device) { return answer(device, current->device); }

CUresult cuModuleLoadData(CUmodule* module, const void* /*image*/) { return answer(module, nullptr); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  return answer(function, make(CUfunc_st{name}));
}

CUresult cuFuncGetName(const char** name, CUfunction function) { return answer(name, function->name.c_str()); }

// A kernel whose mangled name ends in an int*, a const int* or a View has that one parameter. The others have none.
CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  const bool has_view = function->name.ends_with("4View");
  if (index != 0 || !(has_view || function->name.ends_with("Pi") || function->name.ends_with("PKi"))) {
    return refuse("no such parameter");
  }
  *offset = 0;
  return answer(bytes, sizeof(int*) * (has_view ? 3 : 1));
}

CUresult stand_in_register_log(decltype(log_callback) function, void* data) asm("cuLogsRegisterCallback");
CUresult stand_in_register_log(decltype(log_callback) function, void* data) {
  log_data = data;
  return answer(&log_callback, function);
}

// The probe has no row for these.
CUresult cuMemPoolTrimTo(CUmemoryPool /*pool*/, std::size_t keep) {
  return keep == stand_in::kBytesToKeep ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuStreamAttachMemAsync(CUstream /*stream*/, CUdeviceptr /*at*/, std::size_t /*bytes*/, unsigned /*flags*/) {
  return CUDA_SUCCESS;
}
CUresult cuMemGetHandleForAddressRange(void* /*handle*/, CUdeviceptr /*at*/, std::size_t /*bytes*/,
                                       CUmemRangeHandleType /*type*/, unsigned long long /*flags*/) {
  return CUDA_SUCCESS;
}
CUresult cuSumUnheardOf(long a, long b, long c, long d, long e, long f, long g, long h, long i, float sum) {
  return a + b + c + d + e + f + g + h + i == static_cast<long>(sum) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

#define IN_BOTH_FORMS(name, per_thread_name, parameters, result) \
  CUresult name parameters { return result; }                    \
  CUresult per_thread_name parameters { return result; }

IN_BOTH_FORMS(cuLaunchKernel, cuLaunchKernel_ptsz,
              (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
               unsigned shared, CUstream stream, void** /*parameters*/, void** /*extra*/),
              launch(__func__, {function->name.c_str(), {gx, gy, gz}, {bx, by, bz}, 1, shared}, stream))
IN_BOTH_FORMS(cuMemcpyDtoH_v2, cuMemcpyDtoH_v2_ptds, (void* to, CUdeviceptr /*from*/, std::size_t bytes),
              download(__func__, to, bytes))
IN_BOTH_FORMS(cuStreamSynchronize, cuStreamSynchronize_ptsz, (CUstream stream), wait_for_stream(__func__, stream))

CUresult cuCtxSynchronize() { return wait_for_work(__func__); }

// These move no data. A real copy engine goes round the page tables, so it never faults on a guarded page.
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr /*from*/, std::size_t /*bytes*/, CUstream /*stream*/) {
  return copy(__func__, is_pageable(to));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr /*to*/, const void* from, std::size_t /*bytes*/, CUstream /*stream*/) {
  return copy(__func__, is_pageable(from));
}

// A launch that the probe has no wrapper for.
CUresult cuLaunchUnheardOf(CUfunction function) {
  return launch(__func__, {function->name.c_str(), {1, 1, 1}, {1, 1, 1}}, nullptr);
}

CUresult stand_in_launch_by_a_private_route(CUfunction function) { return cuLaunchUnheardOf(function); }

CUresult cuLaunchHostFunc(CUstream /*stream*/, CUhostFn function, void* data) {
  enter(__func__);
  std::thread(function, data).join();
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc_v2(CUstream /*stream*/, CUhostFn function, void* data, unsigned mode) {
  enter(__func__);
  std::thread(function, data).join();
  return mode == stand_in::kHostFunctionMode ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) { return answer(stream, make<CUstream_st>()); }

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return answer(&stream->capture, make<CUgraph_st>());
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return answer(status,
                capture_of(stream) != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  CUgraph ended = std::exchange(stream->capture, nullptr);
  if (ended == nullptr) return CUDA_ERROR_ILLEGAL_STATE;
  *graph = ended->broken ? nullptr : ended;
  return ended->broken ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/,
                                   std::size_t /*count*/, CUevent event) {
  return answer(node, graph->nodes.emplace_back(make(CUgraphNode_st{event})));
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  if (nodes != nullptr) std::ranges::copy(graph->nodes, nodes);
  return answer(count, graph->nodes.size());
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return answer(type, node->kernel.func != nullptr ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_EVENT_RECORD);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* kernel) {
  return answer(kernel, node->kernel);
}

CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) { return answer(event, node->recorded); }

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec /*executable*/, CUgraphNode node, CUevent event) {
  return answer(&node->recorded, event);
}

CUresult cuGraphExecUpdate(CUgraphExec /*executable*/, CUgraph /*graph*/, CUgraphExecUpdateResultInfo* /*result*/) {
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  return answer(executable, reinterpret_cast<CUgraphExec>(graph));
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream /*stream*/) {
  const std::uint32_t correlation = enter(__func__);
  const std::vector<stand_in::Kernel>& kernels = reinterpret_cast<CUgraph>(executable)->kernels;
  if (observer != nullptr && observer.load()->ran_whole_graph(correlation, current->device, kernels.size()))
    return CUDA_SUCCESS;
  for (const stand_in::Kernel& kernel : kernels) run(correlation, kernel);
  return CUDA_SUCCESS;
}

#undef cuGetProcAddress
CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  return cuGetProcAddress_v2(name, function, version, flags, nullptr);
}

CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  struct Row {
    std::string_view name;
    int since;
    void* function;
    bool per_thread = false;
  };
  const auto address = [](auto* entry) { return reinterpret_cast<void*>(entry); };
  const std::initializer_list<Row> oldest_first = {
      {"cuGetProcAddress", 11030, address(cuGetProcAddress)},
      {"cuGetProcAddress", 12000, address(cuGetProcAddress_v2)},
      {"cuInit", 2000, address(cuInit)},
      {"cuDevicePrimaryCtxRetain", 7000, address(cuDevicePrimaryCtxRetain)},
      {"cuCtxSetCurrent", 4000, address(cuCtxSetCurrent)},
      {"cuModuleGetFunction", 2000, address(cuModuleGetFunction)},
      {"cuMemPoolTrimTo", 11020, address(cuMemPoolTrimTo)},
      {"cuLaunchHostFunc", 13010, address(cuLaunchHostFunc_v2)},
      {"cuLaunchKernel", 4000, address(cuLaunchKernel)},
      {"cuLaunchKernel", 7000, address(cuLaunchKernel_ptsz), true},
      {"cuStreamSynchronize", 2000, address(cuStreamSynchronize)},
      {"cuStreamSynchronize", 7000, address(cuStreamSynchronize_ptsz), true},
      {"cuStreamSynchronize", stand_in::kFutureVersion, address(future_stream_synchronize)},
  };
  const bool per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
  *function = nullptr;
  for (const Row& row : oldest_first) {
    if (row.name == name && row.since <= version && (per_thread || !row.per_thread)) *function = row.function;
  }
  if (status != nullptr) {
    *status = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  }
  return CUDA_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
