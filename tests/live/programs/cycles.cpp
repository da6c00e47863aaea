// A profiler of regions that counts cycles. Its waits would look redundant, were they not there for it.
#ifdef __x86_64__
#include <x86intrin.h>
#endif

#include "gpu.hpp"

namespace {

__attribute__((noinline)) unsigned long long cycles() {
#if defined(__aarch64__) && CYCLES_BY != 0
  unsigned long long count = 0;
  if (CYCLES_BY == 1) asm volatile("mrs %0, cntvct_el0" : "=r"(count));
  if (CYCLES_BY == 2) asm volatile("isb\nmrs x9, cntvct_el0\nmov %0, x9" : "=r"(count) : : "x9");
  return count;
#elif CYCLES_BY == 1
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
