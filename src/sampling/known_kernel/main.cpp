// The program that `doctor` records. Its kernel spins on the GPU's own timer for the nanoseconds that it is given.
// It prints the path of the CUPTI that the probe loaded, or the cause of a failure with status 2.
#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>

#include "cupti/library.hpp"
#include "sampling/gpu.hpp"

namespace kerntime::sampling {
namespace {

void spin(std::uint64_t nanoseconds) {
  constexpr int kLaunches = 9;
  CUcontext context = nullptr;
  CU(cuInit, 0);
  CU(cuDevicePrimaryCtxRetain, &context, 0);
  CU(cuCtxSetCurrent, context);
  const Gpu gpu;
  for (int i = 0; i < kLaunches; ++i) gpu.launch(Kernel::hold, 1, 1, nullptr, CUdeviceptr{0}, nanoseconds);
  check("cuCtxSynchronize", KERNTIME_ENTRY(cuCtxSynchronize)());
}

void name_cupti() {
  link_map* map = nullptr;
  void* library = loaded_cupti();
  if (library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0) std::fputs(map->l_name, stdout);
}

}  // namespace
}  // namespace kerntime::sampling

int main(int count, char** arguments) {
  try {
    kerntime::sampling::spin(count > 1 ? std::strtoull(arguments[1], nullptr, 10) : 0);
    kerntime::sampling::name_cupti();
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stdout);
    return 2;
  }
}
