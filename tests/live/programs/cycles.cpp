// A profiler of regions that counts cycles. Its waits would look redundant, were they not there for it.
#include <x86intrin.h>

#include "gpu.hpp"

namespace {

__attribute__((noinline)) unsigned long long cycles() {
#if CYCLES_BY == 1
  return __rdtsc();
#elif CYCLES_BY == 2
  unsigned low = 0;
  unsigned high = 0;
  asm volatile("rdtscp" : "=a"(low), "=d"(high) : : "rcx");
  return static_cast<unsigned long long>(high) << 32U | low;
#else
  static volatile unsigned long long count = 0x310F;  // the bytes of the instruction
  return count ^ 0x310FU;
#endif
}

}  // namespace

int main() {
  CUfunction scale = start_with("scale");
  unsigned long long total = 0;
  for (int step = 0; step < 3; ++step) {
    const unsigned long long entered = cycles();
    launch(scale);
    check(cuCtxSynchronize());  // @wait
    total += cycles() - entered;
  }
  launch(scale);
  check(cuCtxSynchronize());
  std::printf("%llu\n", total);
}
