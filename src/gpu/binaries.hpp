// The kernels in a compiled file, and what each needs.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "gpu/occupancy.hpp"

namespace kerntime::gpu {

// What some PTX was written for.
struct PtxTarget {
  enum class Reach : std::uint8_t { later_cards, family, one_capability };  // compute_100, compute_100f, compute_100a
  int architecture = 0;
  Reach reach = Reach::later_cards;
};

struct CompiledKernel {
  std::string signature;
  int architecture = 0;  // 90 for sm_90
  KernelNeeds needs;
  int local_bytes = 0;         // for each thread: its stack, spills included
  bool recurses = false;       // so its stack may grow beyond that
  bool is_specific = false;    // it is for an "a" target, such as sm_90a
  std::vector<PtxTarget> ptx;  // that is beside it
};

struct Binary {
  std::vector<CompiledKernel> kernels;  // by name, then architecture
  std::set<int> portable;               // the architectures of its PTX or LTO code, which has no resources yet
  std::size_t portable_only = 0;        // parts, one for each source file, that have no cubin
  bool is_ptx = false;                  // it is a file of PTX text
  bool unlinked = false;                // some code is relocatable, so linking may add what its calls need
};

// An executable, a library, an object, a fat binary or a cubin. Throws an Error that names the file and the cause.
Binary read_binary(const std::filesystem::path& path);

}  // namespace kerntime::gpu
