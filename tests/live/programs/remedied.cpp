// Hands calls to the remedies of libkerntime_replay.so as the probe does, on the simulator, and prints what came of
// them.
#include <dlfcn.h>
#include <sys/mman.h>

#include <iostream>

#include "probe/remedies.hpp"
#include "simulated.hpp"

namespace {

namespace probe = kerntime::probe;
namespace wire = kerntime::wire;

template <class Function>
Function* entry(const char* name) {
  static void* const library = dlopen("libkerntime_replay.so", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(library, name));
}

void make(probe::Call call, wire::Site* site, const std::function<CUresult()>& invoke) {
  const bool is_replaced = entry<probe::remedies::Before>("kerntime_replay_remedy_before")(call, site);
  call.result = is_replaced ? CUDA_SUCCESS : invoke();
  entry<probe::remedies::After>("kerntime_replay_remedy_after")(call, site);
}

// The hash depends on every argument, and on their order.
void launches(unsigned period) {
  wire::Site site{.action = wire::Action::launch_as_graph};
  unsigned hash = 0;
  unsigned expected = 0;
  CUfunction kernel = simulator::define("_Z4stepj", {sizeof hash}, [&](const simulator::Launch& launch) {
    return hash = hash * 31 + launch.get<unsigned>(0), std::uint64_t{0};
  });
  for (unsigned step = 0; step < 3000; ++step) {
    unsigned value = step % period;
    void* parameter = &value;
    expected = expected * 31 + value;
    make({.name = "cuLaunchKernel",
          .op = wire::Op::launch,
          .stream = wire::kLegacyStream,
          .launch = {kernel, {1, 1, 1}, {1, 1, 1}, 0, &parameter}},
         &site, [&] { return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, &parameter, nullptr); });
    if (step % 1001 != 1000 && step != 2999) continue;
    make({.name = "cuCtxSynchronize", .op = wire::Op::wait_device}, nullptr, cuCtxSynchronize);
    if (hash != expected) std::exit(1);
  }
  std::cout << site.applied << '\n';
}

void repeating_launches() { launches(7); }
void launches_that_never_repeat() { launches(1'000'000); }

void allocations() {
  wire::Site site{.action = wire::Action::keep_freed};
  int made = 0;
  int freed = 0;
  const auto allocate = [&](std::size_t bytes, wire::Site* at) {
    CUdeviceptr address = 0;
    make({.name = "cuMemAlloc", .op = wire::Op::allocate, .operands = {.bytes = bytes}, .handle_out = &address}, at,
         [&] { return ++made, cuMemAlloc(&address, bytes); });
    return address;
  };
  const auto release = [&](CUdeviceptr address) {
    make({.name = "cuMemFree", .op = wire::Op::free, .operands = {.handle = address}}, nullptr,
         [&] { return ++freed, cuMemFree(address); });
  };
  for (int round = 0; round < 10; ++round) {
    const CUdeviceptr one = allocate(4096, &site);
    const CUdeviceptr other = allocate(4096, &site);
    if (one == other) std::exit(1);
    release(one), release(other), release(allocate(4096, nullptr));
  }
  std::cout << site.applied << ' ' << made << ' ' << freed << '\n';
}

void uploads(bool maps_anew) {
  constexpr std::size_t kBytes = 1 << 16;
  wire::Site site{.action = wire::Action::pin};
  const auto to = reinterpret_cast<CUdeviceptr>(on_device());
  void* from = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int round = 0; round < 10; ++round) {
    if (maps_anew) from = mmap(from, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    const wire::Memory memory = simulator::registered() != 0 ? wire::Memory::pinned : wire::Memory::pageable;
    make({.name = "cuMemcpyHtoD",
          .op = wire::Op::copy,
          .operands = {to, reinterpret_cast<std::uint64_t>(from), kBytes, wire::Memory::device, memory}},
         &site, [&] { return cuMemcpyHtoD(to, from, kBytes); });
  }
  std::cout << site.applied << ' ' << simulator::registered() << '\n';
}

void uploads_from_one_buffer() { uploads(false); }
void uploads_from_new_buffers() { uploads(true); }

}  // namespace

int main(int /*count*/, char** arguments) {
  use_device();
  return play(arguments, {{"repeating_launches", repeating_launches},
                          {"launches_that_never_repeat", launches_that_never_repeat},
                          {"allocations", allocations},
                          {"uploads_from_one_buffer", uploads_from_one_buffer},
                          {"uploads_from_new_buffers", uploads_from_new_buffers}});
}
