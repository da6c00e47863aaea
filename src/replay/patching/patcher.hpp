// Makes the program's kernels call the functions in patches.cu, through the Sanitizer API.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>

#include "replay/patching/sanitizer_api.hpp"

namespace kerntime::replay {

class Patcher {
 public:
  struct Patch {
    sanitizer::Instructions instructions;
    const char* function;
  };
  struct Patched {
    std::string name;  // mangled
    std::shared_ptr<const std::string> cubin;
    std::uint64_t first_pc = 0;
  };

  // It must be made before CUDA starts, and live for good. Throws an Error if the API cannot be used.
  explicit Patcher(std::function<void(std::string_view cubin)> on_module = {});

  // Loads the kernel, and patches its whole module. Throws Declined if the API refuses that.
  Patched patch(CUfunction kernel, std::span<const Patch> patches);

  // A patched kernel is slow even when it has no table to fill in. None may be running.
  void unpatch_all();

  // The kernels that this thread launches from now on give their patches this address, or 0. Returns how many were
  // given the one before.
  static std::size_t give(CUdeviceptr table);

 private:
  static void on_event(void* self, sanitizer::Domain domain, sanitizer::Event event, const void* details);
  void require(sanitizer::Result result) const;

  sanitizer::Api api_{};
  std::function<void(std::string_view)> on_module_;
  std::recursive_mutex lock_;  // patching may load a module
  std::map<CUmodule, std::shared_ptr<const std::string>> cubins_;
  std::set<CUmodule> patched_;
  std::set<unsigned long long> prepared_contexts_;
};

}  // namespace kerntime::replay
