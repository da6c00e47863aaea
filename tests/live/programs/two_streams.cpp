// Kernels on two streams that find their memory through a table, on the simulator. Every run adds a line to "runs".
#include <filesystem>
#include <fstream>

#include "run_log.hpp"
#include "simulated.hpp"

namespace {

using enum kerntime::wire::Touch;

struct Part {
  std::size_t first = 0, stride = 1;
};

CUstream new_stream() {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  return stream;
}

int** new_table() {
  std::ofstream(run_log("runs"), std::ios::app) << "1\n";
  int** table = on_device<int*>(1);
  *table = on_device();
  return table;
}

// tests/live/test_watched_kernels.py compiles kernels of these names.
CUfunction kernel(const char* name, kerntime::wire::Touch kind, Part part = {}) {
  return simulator::define(name, {sizeof(int**)}, [=](const simulator::Launch& launch) {
    for (std::size_t i = part.first; i < 256; i += part.stride)
      simulator::touch(*launch.get<int**>(0) + i, sizeof(int), kind);
    return std::uint64_t{1000};
  });
}

void both(CUfunction first, CUfunction second, bool waits = false) {
  int** table = new_table();
  void* parameter = static_cast<void*>(&table);
  CUstream one = new_stream();
  CUstream other = new_stream();
  check(cuLaunchKernel(first, 1, 1, 1, 256, 1, 1, 0, one, &parameter, nullptr));  // @first
  if (waits) check(cuStreamSynchronize(one));
  check(cuLaunchKernel(second, 1, 1, 1, 256, 1, 1, 0, other, &parameter, nullptr));  // @second
  check(cuCtxSynchronize());
}

constexpr const char *kPlain = "_Z5plainPPi", *kOther = "_Z5otherPPi", *kFenced = "_Z6fencedPPi";

void read_after_write() { both(kernel(kPlain, kChanged), kernel(kOther, kRead, {128})); }
void waited_for() { both(kernel(kPlain, kChanged), kernel(kOther, kRead), true); }
void shared_reads() { both(kernel(kPlain, kRead), kernel(kOther, kRead)); }
void atomics() { both(kernel(kPlain, kAtomic), kernel(kOther, kAtomic)); }
void interleaved() { both(kernel(kPlain, kChanged, {0, 2}), kernel(kOther, kChanged, {1, 2})); }
void same_values() { both(kernel(kPlain, kChanged), kernel(kOther, kRewritten)); }
void with_fences() { both(kernel(kFenced, kChanged), kernel(kFenced, kRead)); }
void with_a_texture() { both(kernel(kPlain, kChanged), kernel("_Z8texturedPPi", kRead, {256})); }

void in_another_order_each_time() {
  std::array kernels = {kernel(kPlain, kChanged), kernel(kOther, kRead)};
  if (std::filesystem::exists(run_log("runs"))) std::swap(kernels[0], kernels[1]);
  int** table = new_table();
  void* parameter = static_cast<void*>(&table);
  for (CUfunction each : kernels)
    check(cuLaunchKernel(each, 1, 1, 1, 256, 1, 1, 0, new_stream(), &parameter, nullptr));  // @either
  check(cuCtxSynchronize());
}

}  // namespace

int main(int /*count*/, char** arguments) {
  use_device();
  return play(arguments, {{"read_after_write", read_after_write},
                          {"waited_for", waited_for},
                          {"in_another_order_each_time", in_another_order_each_time},
                          {"shared_reads", shared_reads},
                          {"atomics", atomics},
                          {"interleaved", interleaved},
                          {"same_values", same_values},
                          {"with_fences", with_fences},
                          {"with_a_texture", with_a_texture}});
}
