// Another tool's preloaded library, which reaches the functions that it wraps through RTLD_NEXT.
#include <cuda.h>

#include "scenario.hpp"

int puts(const char* text) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  std::printf("interposed: ");
  return symbol<decltype(puts)>(RTLD_NEXT, "puts")(text);
}

CUresult cuCtxSynchronize() {
  std::puts("a wait");
  return symbol<decltype(cuCtxSynchronize)>(RTLD_NEXT, "cuCtxSynchronize")();
}
