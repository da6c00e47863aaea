// At -O2, GCC splits the rare part off this function, and then inlines that part back into it.
#include "gpu.hpp"

// NOLINTBEGIN(misc-use-internal-linkage): GCC splits only what others may call
bool skips = false;

void unless_skipped(CUfunction function) {
  if (__builtin_expect(static_cast<long>(skips), 1) != 0) return;
  for (int i = 0; i < 3; ++i) cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);  // @launch
  cuCtxSynchronize();
  std::puts("launched");
}

void (*volatile called)(CUfunction) = unless_skipped;
// NOLINTEND(misc-use-internal-linkage)

int main() { called(start_with("scale")); }  // @caller
