#include "probe/driver.hpp"

#include <pthread.h>

#include "probe/system.hpp"

namespace kerntime::probe {
namespace {

constinit Driver table{};

template <class Function>
void find(Function*& entry, const char* name) {
  entry = reinterpret_cast<Function*>(driver_symbol(name));
}

void fill_table() {
  find(table.version, "cuDriverGetVersion");
  find(table.current_context, "cuCtxGetCurrent");
  find(table.context_device, "cuCtxGetDevice");
  find(table.set_context, "cuCtxSetCurrent");
  find(table.synchronize, "cuCtxSynchronize");
  find(table.device_count, "cuDeviceGetCount");
  find(table.primary_state, "cuDevicePrimaryCtxGetState");
  find(table.retain_primary, "cuDevicePrimaryCtxRetain");
  find(table.release_primary, "cuDevicePrimaryCtxRelease_v2");
  find(table.device_name, "cuDeviceGetName");
  find(table.device_attribute, "cuDeviceGetAttribute");
  find(table.is_capturing, "cuStreamIsCapturing");
  find(table.pointer_attributes, "cuPointerGetAttributes");
  find(table.function_name, "cuFuncGetName");
  find(table.kernel_name, "cuKernelGetName");
  find(table.function_parameter, "cuFuncGetParamInfo");
  find(table.kernel_parameter, "cuKernelGetParamInfo");
  find(table.graph_nodes, "cuGraphGetNodes");
  find(table.node_type, "cuGraphNodeGetType");
  find(table.kernel_node, "cuGraphKernelNodeGetParams_v2");
  find(table.copy_node, "cuGraphMemcpyNodeGetParams");
  find(table.child_graph, "cuGraphChildGraphNodeGetGraph");
  find(table.recorded_event, "cuGraphEventRecordNodeGetEvent");
  find(table.awaited_event, "cuGraphEventWaitNodeGetEvent");
}

}  // namespace

void* driver_symbol(const char* name) {
  static constinit std::atomic<void*> library{nullptr};
  const Inside inside;
  if (library == nullptr) library = loaded_library("libcuda.so.1");
  if (library == nullptr) return nullptr;
  void* symbol = real_dlsym()(library, name);
  if (symbol == nullptr) dlerror();
  return symbol;
}

const Driver& driver() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_table);
  return table;
}

wire::Memory memory_at(std::uint64_t address) {
  unsigned type = 0;
  unsigned managed = 0;
  std::array attributes = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, 2> values = {&type, &managed};
  if (!ask(driver().pointer_attributes, 2U, attributes.data(), values.data(), CUdeviceptr{address})) {
    return wire::Memory::unknown;
  }
  if (managed != 0) return wire::Memory::managed;
  if (type == CU_MEMORYTYPE_DEVICE) return wire::Memory::device;
  return type == CU_MEMORYTYPE_HOST ? wire::Memory::pinned : wire::Memory::pageable;
}

wire::Memory memory_at(CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) return wire::Memory::device;
  return memory_at(type == CU_MEMORYTYPE_HOST ? as_number(host) : device);
}

}  // namespace kerntime::probe
