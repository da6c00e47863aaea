// Stands for a framework's native code: it launches simulated kernels of a given length for Python.
#include <map>

#include "../stand_ins/simulator.hpp"

extern "C" void launch(unsigned nanoseconds) {
  static std::map<unsigned, CUfunction> kernels;
  CUfunction& kernel = kernels[nanoseconds];
  if (kernel == nullptr) {
    kernel =
        simulator::define("work", {}, [=](const auto& /*launch*/) { return nanoseconds + simulator::cache_penalty(); });
  }
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
}

extern "C" void launch_on_side_stream(unsigned nanoseconds) {
  simulator::defer([=] { launch(nanoseconds); });
}

extern "C" void launch_on_gpu(int device, unsigned nanoseconds) {
  simulator::on_device(device, [=] { launch(nanoseconds); });
}

extern "C" void launch_named(const char* name, unsigned nanoseconds) {
  cuLaunchKernel(simulator::define(name, {}, [=](const auto& /*launch*/) { return nanoseconds; }), 1, 1, 1, 1, 1, 1, 0,
                 nullptr, nullptr, nullptr);
}

// As another thread might: after the wait that ends this sample, in the one before the next.
extern "C" void launch_after_next_marker(unsigned nanoseconds) {
  simulator::defer([=] { launch_on_side_stream(nanoseconds); });
}

extern "C" void persist_in_cache() { simulator::persist_in_cache(true); }

extern "C" void fault() { simulator::fault(); }
