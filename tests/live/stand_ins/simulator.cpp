#include "simulator.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <numeric>
#include <utility>

#include "driver.hpp"
#include "sampling/cuda.hpp"
#include "sampling/kernels.hpp"
#include "wire/versions.hpp"

struct CUfunc_st {
  std::string name;
  std::vector<std::size_t> sizes;
  simulator::Body body;
};
struct CUevent_st {
  std::uint64_t time;
};
struct CUctx_st {};

namespace {

constexpr std::size_t kMebibyte = 1 << 20;
const std::size_t kPage = getpagesize();
constexpr int kMultiprocessors = 4, kThreadsOnEach = 2048;

struct Allocation {
  std::size_t bytes;
  bool on_host;
};

CUctx_st context;
CUcontext current = nullptr;
const stand_in::Observer* observer = nullptr;
auto& allocations = *new std::map<CUdeviceptr, Allocation>;
std::uint64_t gpu_time = 0;
CUresult sticky_error = CUDA_SUCCESS;
bool hung = false;
kerntime::sampling::Hold* held = nullptr;
int running_device = 0, registered_ranges = 0;
std::vector<std::function<void()>> deferred;

template <class Out, class Value>
CUresult answer(Out* out, Value value) {
  *out = static_cast<Out>(value);
  return CUDA_SUCCESS;
}

std::size_t whole_pages(std::size_t bytes) { return (bytes + kPage - 1) / kPage * kPage; }

std::size_t free_bytes() {
  std::size_t left = stand_in::setting("STAND_IN_MEMORY", 1024) * kMebibyte;
  for (const auto& [address, allocation] : allocations) left -= allocation.on_host ? 0 : allocation.bytes;
  return left;
}

// A kernel may run a little past the end, as on a GPU.
CUresult allocate(CUdeviceptr* address, std::size_t bytes, bool on_host) {
  if (!on_host && bytes > free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
  void* pages = mmap(nullptr, bytes + 16 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  allocations[*address = reinterpret_cast<CUdeviceptr>(pages)] = {bytes, on_host};
  return CUDA_SUCCESS;
}

CUresult release(CUdeviceptr address) {
  munmap(reinterpret_cast<void*>(address), allocations.at(address).bytes + 16 * kPage);
  allocations.erase(address);
  return CUDA_SUCCESS;
}

CUresult run(CUfunction function, const simulator::Launch& launch) {
  return simulator::run(function, launch, observer != nullptr ? observer->enter("cuLaunchKernel") : 0);
}

}  // namespace

CUresult simulator::call(const char* entry, void* parameters, const std::function<CUresult(std::uint32_t)>& body) {
  return observer != nullptr ? static_cast<CUresult>(observer->call(entry, parameters, body)) : body(0);
}

int simulator::registered() { return registered_ranges; }
bool simulator::has_cupti() { return observer != nullptr; }
void simulator::work_unrecorded(std::uint64_t nanoseconds) { gpu_time += nanoseconds; }
void simulator::hold_gpu(kerntime::sampling::Hold* hold) { held = hold; }

CUresult simulator::run(CUfunction function, const Launch& launch, std::uint32_t correlation) {
  if (sticky_error != CUDA_SUCCESS) return sticky_error;
  begin_launch(function);
  const std::uint64_t time = simulator::kEmptyKernel + function->body(launch);
  gpu_time += time;
  if (observer != nullptr) {
    observer->ran(correlation, running_device, {function->name.c_str(), launch.grid, launch.block, time});
  }
  return CUDA_SUCCESS;
}

void stand_in::observe(const Observer* new_observer) { observer = new_observer; }

CUfunction simulator::define(std::string mangled_name, std::vector<std::size_t> parameter_sizes, Body body) {
  static auto& all = *new std::list<CUfunc_st>;
  return &all.emplace_back(CUfunc_st{std::move(mangled_name), std::move(parameter_sizes), std::move(body)});
}

void simulator::defer(std::function<void()> work) { deferred.push_back(std::move(work)); }

void simulator::on_device(int device, const std::function<void()>& work) {
  running_device = device;
  work();
  running_device = 0;
}

void simulator::fault() { sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS; }
void simulator::let_go() { hung = false; }
void simulator::hang() { hung = true; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h names them in another style

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) {
  const int usual = std::max(CUDA_VERSION, kerntime::wire::kOldestCudaForReplays);
  return answer(version, stand_in::setting("STAND_IN_CUDA_VERSION", usual));
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::snprintf(name, static_cast<std::size_t>(length), "Simulator");
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* out, CUdevice /*device*/) { return answer(out, &context); }
CUresult cuCtxSetCurrent(CUcontext chosen) { return answer(&current, chosen); }
CUresult cuCtxPushCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext* out) { return answer(out, current); }
CUresult cuCtxGetCurrent(CUcontext* out) { return answer(out, current); }
CUresult cuCtxGetDevice(CUdevice* device) { return answer(device, 0); }
CUresult cuCtxGetId(CUcontext /*context*/, unsigned long long* id) { return answer(id, 1); }

CUresult cuCtxSynchronize() {
  if (hung) sleep(30);
  if (auto* hold = std::exchange(held, nullptr); hold != nullptr && hold->released == 0) hold->ran_out = 1;
  for (const auto& work : std::exchange(deferred, {})) work();
  return sticky_error;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, kMultiprocessors);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return answer(value, kThreadsOnEach);
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return answer(value, kMebibyte);
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return answer(value, 1'500'000);
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return answer(value, 1'250'000);
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return answer(value, 8000);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, 9);
    default: return answer(value, 0);
  }
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) { return allocate(address, bytes, false); }
CUresult cuMemFree(CUdeviceptr address) { return release(address); }
CUresult cuMemFreeHost(void* address) { return release(reinterpret_cast<CUdeviceptr>(address)); }
CUresult cuMemGetInfo(std::size_t* free, std::size_t* all) { return answer(all, *free = free_bytes()); }

CUresult cuMemHostRegister(void* /*start*/, std::size_t /*bytes*/, unsigned /*flags*/) {
  return ++registered_ranges, CUDA_SUCCESS;
}
CUresult cuMemHostUnregister(void* /*start*/) { return --registered_ranges, CUDA_SUCCESS; }

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return allocate(reinterpret_cast<CUdeviceptr*>(address), bytes, true);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  std::memcpy(to, reinterpret_cast<void*>(from), bytes);
  return sticky_error;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  std::memcpy(reinterpret_cast<void*>(to), from, bytes);
  return sticky_error;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream /*stream*/) {
  return cuMemcpyDtoH(to, from, bytes);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream /*stream*/) {
  return cuMemcpyHtoD(to, from, bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream /*stream*/) {
  std::memset(reinterpret_cast<void*>(to), value, bytes);
  return sticky_error;
}

CUresult cuCtxResetPersistingL2Cache() { return simulator::persist_in_cache(false), CUDA_SUCCESS; }

// It moves 1000 bytes a nanosecond, and nothing really.
CUresult cuMemcpyDtoDAsync(CUdeviceptr /*to*/, CUdeviceptr /*from*/, std::size_t bytes, CUstream /*stream*/) {
  return run(simulator::define("copy", {}, [&](const auto& /*launch*/) { return bytes / 1000; }), {});
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address) {
  auto found = allocations.upper_bound(address);
  if (found == allocations.begin() || address - (--found)->first >= found->second.bytes) return CUDA_SUCCESS;
  const auto& [start, allocation] = *found;
  for (unsigned i = 0; i < count; ++i) {
    auto* small = static_cast<unsigned*>(values[i]);
    auto* wide = static_cast<std::size_t*>(values[i]);
    switch (attributes[i]) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *small = allocation.on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
      case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: *small = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE; break;
      case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *wide = address; break;
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: *wide = start; break;
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *wide = allocation.bytes; break;
      case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: *wide = whole_pages(allocation.bytes); break;
      default: *small = 0;
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* /*image*/) {
  return stand_in::setting("STAND_IN_REFUSES_CODE", 0) != 0 ? CUDA_ERROR_INVALID_IMAGE : answer(module, nullptr);
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction /*function*/) { return answer(module, nullptr); }
CUresult cuFuncGetName(const char** name, CUfunction function) { return answer(name, function->name.c_str()); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  return answer(function, simulator::own_kernel(name));
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  if (index >= function->sizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = std::accumulate(function->sizes.begin(), function->sizes.begin() + static_cast<int>(index), std::size_t{0});
  return answer(bytes, function->sizes[index]);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  return answer(value, attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction /*function*/, int threads,
                                                     std::size_t /*shared*/) {
  return answer(blocks, std::min(32, kThreadsOnEach / threads));
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned /*shared*/, CUstream /*stream*/, void** parameters, void** extra) {
  std::vector<void*> unpacked;
  for (std::size_t i = 0, offset = 0; extra != nullptr && i < function->sizes.size(); offset += function->sizes[i++])
    unpacked.push_back(static_cast<char*>(extra[1]) + offset);
  if (extra != nullptr) parameters = unpacked.data();
  if (simulator::capture({function, gx, gy, gz, bx, by, bz, 0, parameters})) return CUDA_SUCCESS;
  return run(function, {{gx, gy, gz}, {bx, by, bz}, parameters});
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters, void** /*extra*/) {
  return run(function, {{config->gridDimX, config->gridDimY, config->gridDimZ},
                        {config->blockDimX, config->blockDimY, config->blockDimZ},
                        parameters});
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return answer(stream, flags == CU_STREAM_DEFAULT ? reinterpret_cast<CUstream>(new char) : CU_STREAM_PER_THREAD);
}

CUresult cuStreamDestroy(CUstream /*stream*/) { return CUDA_SUCCESS; }
CUresult cuStreamQuery(CUstream /*stream*/) { return sticky_error; }
CUresult cuStreamSynchronize(CUstream /*stream*/) { return sticky_error; }
CUresult cuStreamWaitEvent(CUstream /*stream*/, CUevent /*event*/, unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuCtxWaitEvent(CUcontext /*context*/, CUevent /*event*/) { return CUDA_SUCCESS; }

CUresult cuCtxRecordEvent(CUcontext /*context*/, CUevent /*event*/) {
  for (const auto& work : std::exchange(deferred, {})) work();
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) { return answer(event, new CUevent_st{}); }
CUresult cuEventRecord(CUevent event, CUstream /*stream*/) { return answer(&event->time, gpu_time += 2000); }

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return answer(milliseconds, static_cast<double>(end->time - start->time) / 1e6);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
