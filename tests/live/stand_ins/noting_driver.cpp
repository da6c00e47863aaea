// A libcuda.so.1 that prints each look-up by the first form, and leaves the answer to the one that REAL_DRIVER names.
#include <cstdint>

#include "../programs/scenario.hpp"

extern "C" int cuGetProcAddress(const char* name, void** function, int version, std::uint64_t flags) {
  static auto* const real =
      symbol<decltype(cuGetProcAddress)>(open_library(std::getenv("REAL_DRIVER")), "cuGetProcAddress");
  std::fprintf(stderr, "%s %d %lu\n", name, version, flags);
  const int result = real(name, function, version, flags);
  if (std::strcmp(name, "cuGetProcAddress") == 0) *function = reinterpret_cast<void*>(&cuGetProcAddress);
  return result;
}
