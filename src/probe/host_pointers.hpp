// With HMM or ATS a kernel can reach whatever malloc gave, and the address may travel in a struct, a lambda or a
// number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kerntime::probe {

// Whether any whole word of the bytes is the address of ordinary host memory.
bool holds_host_pointer(std::span<const std::byte> bytes);

// CUDA has taken memory or given it back, so addresses may have changed hands.
void forget_addresses();

// Changes with each call of that.
std::uint16_t age_of_addresses();

}  // namespace kerntime::probe
