// The part of the Sanitizer API's binary interface that kerntime uses. Many toolkits lack its headers, so it is stated
// here, and a test holds it to them. Of a struct, only the fields up to the last that is read are given.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>

namespace kerntime::replay::sanitizer {

using Result = int;  // 0 is success
using Handle = void*;

enum Domain : int { kResources = 3, kLaunches = 5, kGraphs = 10 };
enum Event : unsigned { kModuleLoaded = 9, kModuleUnloading = 10, kLaunchBegins = 1, kNodeBegins = 4 };
enum Instructions : int {
  kGlobalAccess = 3,
  kSharedAccess = 4,
  kLocalAccess = 5,
  kBarrier = 6,
  kShuffle = 8,
  kAsyncCopy = 14,
  kMatrixAccess = 19,
};

struct Module {
  CUcontext context;
  CUmodule module;
  std::size_t cubin_bytes;
  const char* cubin;
};

struct Launch {
  CUcontext context;
  CUstream stream;
  Handle stream_handle;
  CUmodule module;
  CUfunction function;
  const char* name;
  std::array<std::uint32_t, 9> shape;
  std::uint64_t grid_id;
  Handle handle;
};

struct Node {
  CUgraphExec graph;
  std::uint32_t launch_id;
  CUgraphNode node;
  CUgraphNodeType type;
  Launch launch;  // if it is a kernel
};

using Callback = void(void* data, Domain domain, Event event, const void* details);

struct Api {
  Result (*result_string)(Result, const char**);
  Result (*subscribe)(Handle*, Callback*, void*);
  Result (*enable_callback)(std::uint32_t, Handle, Domain, Event);
  Result (*add_patches)(const void*, CUcontext);
  Result (*patch_instructions)(Instructions, CUmodule, const char*);
  Result (*patch_module)(CUmodule);
  Result (*unpatch_module)(CUmodule);
  Result (*set_launch_data)(Handle, CUfunction, Handle, const void*);
  Result (*function_range)(CUmodule, const char*, std::uint64_t*, std::uint64_t*);
};

}  // namespace kerntime::replay::sanitizer
