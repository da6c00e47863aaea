// Reads what a replay left of a kernel's inside, as wire/profile.hpp lays it out.
#pragma once

#include <filesystem>

#include "analysis/why/kernel_profile.hpp"

namespace kerntime {

// The instructions of the kernel with this mangled name, and their lines. The profile must have its card.
void read_code(const std::string& cubin, std::string_view name, KernelProfile& profile);

// Each adds its rows, and the code and its lines if the profile has none. They return whether the file had any.
bool read_accesses(const std::filesystem::path& file, KernelProfile& profile);
bool read_stalls(const std::filesystem::path& file, KernelProfile& profile);

// Adds the lines that have no code of their own between those that do, and the text of all, without its strings.
void add_source(Explanation& explanation);

}  // namespace kerntime
