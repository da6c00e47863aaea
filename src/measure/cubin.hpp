// What a replay must know of a loaded module, read from its ELF image.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kerntime::measure {

struct KernelCode {
  std::uint64_t digest = 0;   // of its instructions
  bool uses_heap = false;     // it calls malloc or free
  bool has_children = false;  // it launches kernels
  bool calls_driver = false;  // for anything else but printf and assert, such as to launch a graph
};

struct Cubin {
  std::map<std::string, KernelCode> kernels;  // by mangled name
  std::vector<std::string> variables;         // __device__ and __managed__, statics included
};

// Whatever is damaged or missing is left out.
Cubin read_cubin(std::string_view image);

}  // namespace kerntime::measure
