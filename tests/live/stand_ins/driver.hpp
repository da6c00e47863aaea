// What the stand-in driver offers beyond CUDA's own interface.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>

namespace stand_in {

struct Kernel {
  const char* name;
  std::array<unsigned, 3> grid, block;
  std::uint64_t nanoseconds = 1;
  unsigned shared_bytes = 0;
  std::int64_t start = 0;  // on the monotonic clock, or 0 for at once
  bool is_early = false;   // it begins with the kernel before it
};

// How the stand-in CUPTI learns what the driver does.
struct Observer {
  std::uint32_t (*enter)(const char* entry);  // gives the call's correlation id
  // For a call that runs between the client's two callbacks, which may change its parameters and its result.
  int (*call)(const char* entry, void* parameters, const std::function<int(std::uint32_t correlation)>& body);
  void (*ran)(std::uint32_t correlation, int device, const Kernel& kernel);
  void (*copied)(std::uint32_t correlation, int device, std::int64_t start);
  bool (*ran_whole_graph)(std::uint32_t correlation, int device, std::uint64_t nanoseconds);  // false: it wants nodes
};

void observe(const Observer* observer);

// The number in an environment variable.
inline unsigned setting(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<unsigned>(std::strtoul(text, nullptr, 10)) : otherwise;
}

// A CUDA version that no table knows, in which cuStreamSynchronize has a second parameter: an int* that gets this.
inline constexpr unsigned kBytesToKeep = 12345;
inline constexpr int kFutureVersion = 99000;
inline constexpr unsigned kHostFunctionMode = 1;  // the only one that CUDA 13.1's form of cuLaunchHostFunc accepts here

}  // namespace stand_in

// The symbol of the last launch, copy or wait that this thread reached.
extern "C" const char* stand_in_last_entry();

// How many device and stream waits have reached the driver.
extern "C" int stand_in_waits();

// Sets what blocking downloads bring back, with no call that the probe can see.
extern "C" void stand_in_fill_device_memory(unsigned char byte);
