// All the memory that a kernel could write. Its arguments are not enough: it may follow pointers.
#pragma once

#include <map>
#include <set>

#include "replay/launch.hpp"
#include "replay/snapshot.hpp"

namespace kerntime::replay {

class ProgramMemory {
 public:
  // Follows allocations and frees.
  void after(const probe::Call& call);

  using Variables = std::set<std::pair<CUmodule, std::string>>;
  struct Reach {
    Variables variables;        // of the modules of the kernels that will run
    bool alone = true;          // the program has no other thread
    bool with_margins = false;  // add a little after each array, to catch a shape that overruns it
  };

  // In order of address, and cut where each argument points. Throws Declined if some of it could not be put back.
  [[nodiscard]] std::vector<Region> regions_for(const Launch& launch, const Reach& reach) const;

 private:
  struct Allocation {
    std::size_t bytes;
    bool registered;  // what follows it is the host's, and none of our business
  };
  std::map<CUdeviceptr, Allocation> allocations_;
  int surfaces_ = 0;
};

bool is_device_memory(CUdeviceptr address);

// Pinned host memory, which a kernel reaches across the bus. A launch uses it if an argument points there.
bool is_mapped_memory(CUdeviceptr address);
bool uses_mapped_memory(const Launch& launch);

}  // namespace kerntime::replay
