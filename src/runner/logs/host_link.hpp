// The PCIe link between a GPU and the host, which CUDA does not describe.
#pragma once

#include <cstdint>

#include "wire/log.hpp"

namespace kerntime {

// Its raw bytes a second in one direction, by NVML. 0 if that cannot say.
std::uint64_t link_rate_of(const wire::Device& device);

}  // namespace kerntime
