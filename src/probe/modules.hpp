// Which executable or shared library an address lies in, and whose it is.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "wire/log.hpp"
#include "wire/path.hpp"

namespace kerntime::probe {

// One load from a cache in the usual case: every clock read in the process passes through here.
wire::Owner owner_of(const void* code);

// The address as a module's id and an offset. Logs the module the first time.
std::uint64_t locate(std::uintptr_t code);

// The first address of the module that holds `code`, and the one after its last.
std::pair<std::uintptr_t, std::uintptr_t> extent_of_module(std::uintptr_t code);

// Logs every module, if any has been loaded since the last call. Some change what a wait may protect (MPI) without
// ever appearing in a stack.
void log_new_modules();

// Changes whenever code is unloaded. Whatever is cached by address must then be dropped.
std::uint32_t code_generation();
void code_unloaded();

void forget_modules_in_child();

}  // namespace kerntime::probe
