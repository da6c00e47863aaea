// The driver as the probe itself uses it: unwrapped.
#pragma once

#include <cuda.h>

#include "wire/log.hpp"

namespace kerntime::probe {

// An entry is null where the driver is too old to have it.
struct Driver {
  CUresult (*version)(int*);
  CUresult (*current_context)(CUcontext*);
  CUresult (*context_device)(CUdevice*);
  CUresult (*set_context)(CUcontext);
  CUresult (*synchronize)();
  CUresult (*device_count)(int*);
  CUresult (*primary_state)(CUdevice, unsigned*, int*);
  CUresult (*retain_primary)(CUcontext*, CUdevice);
  CUresult (*release_primary)(CUdevice);
  CUresult (*device_name)(char*, int, CUdevice);
  CUresult (*device_attribute)(int*, CUdevice_attribute, CUdevice);
  CUresult (*is_capturing)(CUstream, CUstreamCaptureStatus*);
  CUresult (*pointer_attributes)(unsigned, CUpointer_attribute*, void**, CUdeviceptr);
  CUresult (*function_name)(const char**, void*);
  CUresult (*kernel_name)(const char**, void*);
  CUresult (*function_parameter)(void*, size_t, size_t*, size_t*);
  CUresult (*kernel_parameter)(void*, size_t, size_t*, size_t*);
  CUresult (*graph_nodes)(CUgraph, CUgraphNode*, size_t*);
  CUresult (*node_type)(CUgraphNode, CUgraphNodeType*);
  CUresult (*kernel_node)(CUgraphNode, CUDA_KERNEL_NODE_PARAMS*);
  CUresult (*copy_node)(CUgraphNode, CUDA_MEMCPY3D*);
  CUresult (*child_graph)(CUgraphNode, CUgraph*);
  CUresult (*recorded_event)(CUgraphNode, CUevent*);
  CUresult (*awaited_event)(CUgraphNode, CUevent*);
};

// Valid once the program has reached the driver through any wrapper.
const Driver& driver();

// The driver's own definition of an exported symbol, or null if it has none or is not loaded.
void* driver_symbol(const char* name);

// Lives while the thread is in a call of the probe's own, whose failure is no news for the program.
class Asking {
 public:
  Asking() { asking_ = true; }
  Asking(const Asking&) = delete;
  Asking& operator=(const Asking&) = delete;
  ~Asking() { asking_ = false; }

  static bool now() { return asking_; }

 private:
  static inline constinit thread_local bool asking_ = false;
};

template <class... Parameters, class... Arguments>
bool ask(CUresult (*entry)(Parameters...), Arguments... arguments) {
  const Asking asking;
  return entry != nullptr && entry(arguments...) == CUDA_SUCCESS;
}

wire::Memory memory_at(std::uint64_t address);

// One end of a 2D or 3D copy.
wire::Memory memory_at(CUmemorytype type, const void* host, CUdeviceptr device);

}  // namespace kerntime::probe
