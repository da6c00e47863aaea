#pragma once

#include <cstdint>
#include <string>

namespace kerntime {

// A driver result in words, with its number.
std::string describe_cuda_error(std::int32_t result);

// Whether the result reports a kernel's crash, after which every call in the context fails the same way.
bool is_kernel_fault(std::int32_t result);

}  // namespace kerntime
