// Kernels to bench, tune and compare, on the simulator. Every run adds its result to the file "runs".
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <numeric>
#include <thread>
#include <utility>

#include "run_log.hpp"
#include "simulated.hpp"

namespace {

using simulator::Launch;

int* on_host() {
  void* address = nullptr;
  check(cuMemHostAlloc(&address, kCount * sizeof(int), 0));
  return static_cast<int*>(address);
}

template <class... Pointers>
void run(const char* name, unsigned grid, unsigned block, const simulator::Body& body, Pointers... pointers) {
  CUfunction function = simulator::define(name, {sizeof pointers...}, body);
  std::array<void*, sizeof...(Pointers)> parameters{&pointers...};
  CUstream stream = std::getenv("STREAM") != nullptr ? CU_STREAM_PER_THREAD : nullptr;
  check(cuLaunchKernel(function, grid, 1, 1, block, 1, 1, 0, stream, parameters.data(), nullptr));  // @launch
  simulator::let_go();
  check(cuCtxSynchronize());
}

void finish(const int* values) {
  const int sum = std::accumulate(values, values + kCount, 0);
  std::cout << "sum " << sum << '\n';
  std::ofstream(run_log("runs"), std::ios::app) << sum << '\n';
}

// It is quick only on the input that the program gave it.
std::uint64_t bump(int* values) {
  const bool fresh = std::all_of(values, values + kCount, [](int value) { return value == 0; });
  std::for_each(values, values + kCount, [](int& value) { ++value; });
  return simulator::cache_penalty() + (fresh ? 5000 : 90'000);
}

std::uint64_t bump_argument(const Launch& launch) { return bump(launch.get<int*>(0)); }

// Blocks of 256 are the quickest.
std::uint64_t time_for_block(const Launch& launch) {
  return 2000 + 20 * std::abs(static_cast<int>(launch.block[0]) - 256);
}

std::uint64_t add_one(const Launch& launch) {
  for (std::size_t i = 0; i < std::min(kCount, launch.threads()); ++i) ++launch.get<int*>(0)[i];
  return launch.threads() < kCount ? 100 : time_for_block(launch);
}

void in_place() {
  int* values = on_device();
  run("_Z4bumpPi", 625, 64, bump_argument, values);
  finish(values);
}

void through_a_pointer() {
  int** table = on_device<int*>(1);
  *table = on_device();
  run(
      "_Z6followPPi", 1, 1, [](const Launch& launch) { return bump(*launch.get<int**>(0)); }, table);
  finish(*table);
}

// Each run writes one chunk of memory further on.
void wandering() {
  int* values = on_device(40 * kCount);
  run(
      "_Z6wanderPi", 1, 1,
      [turn = std::size_t{0}](const Launch& launch) mutable {
        int* all = launch.get<int*>(0);
        const bool fresh = all[kCount] + all[3 * kCount] + all[5 * kCount] == 0;
        ++all[(1 + turn++ % 3 * 2) * kCount];
        return fresh ? 5000 : 90'000;
      },
      values);
  finish(values);
}

void much_memory() {
  constexpr std::size_t kMany = 3 << 20;
  int* values = on_device(kMany);
  std::iota(values + kCount, values + kMany, 0);
  run("_Z4bumpPi", 625, 64, bump_argument, values);
  require(values[kMany - 1] == kMany - 1 - kCount, "the rest is untouched");
  finish(values);
}

// The second kernel is quick only on what the first one leaves.
void in_a_graph() {
  int* values = on_device();
  const auto follow = [](const Launch& launch) { return std::exchange(*launch.get<int*>(0), 7) == 1 ? 3000 : 90'000; };
  CUgraphExec graph = graph_of({{"_Z4bumpPi", bump_argument}, {"_Z6followPi", follow}}, values);
  if (std::getenv("CHANGED") != nullptr) check(cuGraphExecKernelNodeSetParams(graph, nullptr, nullptr));
  check(cuGraphLaunch(graph, nullptr));
  check(cuCtxSynchronize());
  finish(values);
}

void several() {
  for (const auto& [range, time] : {std::pair("small", 2000), {"large", 400'000}}) {
    nvtxRangePushA(range);
    run("_Z4stepv", 8, 64, taking(time));
    run("_Z4stepv", 8, 64, taking(time));
    nvtxRangePop();
  }
  run("_Z4tinyv", 1, 1, taking(10));
}

void long_kernel() { run("_Z5countv", 1, 1, taking(400'000'000'000)); }

void from_input() {
  std::uint64_t time = 0;
  std::cin >> time;
  run("_Z4stepv", static_cast<unsigned>(from_environment("BLOCKS", 1)), 1, taking(time));
}

void shared_with_a_thread() {
  int* values = on_host();
  std::thread helper([] {});
  run("_Z4bumpPi", 625, 64, bump_argument, values);
  helper.join();
  finish(values);
}

// The host lets it go only after the launch has returned.
void waits_for_the_host() {
  int* values = on_device();
  run(
      "_Z4pollPi", 1, 1, [&](const Launch& /*launch*/) { return simulator::hang(), 50'000; }, values);
  run("_Z4bumpPi", 625, 64, bump_argument, values);
  finish(values);
}

void needs_its_grid() {
  int* values = on_device();
  run("_Z7add_onePi", 625, 64, add_one, values);
  finish(values);
}

void already_filled() {
  int* values = on_device();
  std::fill_n(values, kCount, 3);
  run(
      "_Z4fillPi", 625, 64,
      [](const Launch& launch) {
        std::fill_n(launch.get<int*>(0), std::min(kCount, launch.threads()), 3);
        return launch.threads() < kCount ? 100 : time_for_block(launch);
      },
      values);
  finish(values);
}

// 40,000 is 625 × 64, which larger blocks do not divide.
void has_no_bounds_check() {
  int* values = std::getenv("ON_HOST") != nullptr ? on_host() : on_device();
  run(
      "_Z5twicePi", 625, 64,
      [](const Launch& launch) {
        for (std::size_t i = 0; i < std::min(kCount + 64, launch.threads()); ++i) launch.get<int*>(0)[i] *= 2;
        return time_for_block(launch);
      },
      values);
  finish(values);
}

// The grid is for the last launch, and far too large for the first.
void growing() {
  int* values = on_device();
  for (const std::size_t count : {std::size_t{1000}, kCount}) {
    run(
        "_Z4fillPi", 625, 64,
        [=](const Launch& launch) {
          std::fill_n(launch.get<int*>(0), std::min(count, launch.threads()), 3);
          return time_for_block(launch) + launch.threads() / 50;
        },
        values);
  }
}

void filled_through_a_pointer() {
  int** table = on_device<int*>(1);
  std::fill_n(*table = on_device(), kCount, 3);
  run(
      "_Z4fillPKPiS_", 625, 64,
      [](const Launch& launch) {
        std::fill_n(*launch.get<int**>(0), std::min(kCount, launch.threads()), 3);
        *launch.get<int*>(1) = 1;
        return launch.threads() < kCount ? 100 : time_for_block(launch);
      },
      table, on_device(1));
}

void short_first_launch() {
  for (int level = 0; level < 9; ++level)
    run("_Z6expandv", 8, 64, taking(level == 0 ? 2000 : from_environment("LEVEL", 100'000)));
}

void sizes() {
  const auto each = static_cast<unsigned>(from_environment("EACH", 1));
  require(each != 0, "EACH is above zero");
  for (unsigned size = 1024; size <= 8192; size *= 2)
    run("_Z4axpyv", size / each, 64, taking(std::uint64_t{size} * (20 - each)));
}

void overruns_far() {
  int* values = on_device();
  run(
      "_Z9unguardedPi", 625, 64,
      [](const Launch& launch) {
        if (launch.threads() > kCount + 4096) simulator::fault();
        return add_one(launch);
      },
      values);
  finish(values);
}

void changes_nothing() { run("_Z4idlePi", 625, 64, taking(3000), on_device()); }

void fragile() {
  int* values = on_device();
  run(
      "_Z7fragilePi", 625, 64,
      [](const Launch& launch) {
        if (launch.block[0] == 192 && launch.grid[0] != 625) simulator::fault();
        if (launch.block[0] == 384 && launch.grid[0] != 625) simulator::hang();
        if (*launch.get<int*>(0) > 1000) simulator::fault();
        return add_one(launch);
      },
      values);
  finish(values);
}

void rounding() {
  run(
      "_Z5totalPf", 625, 64,
      [turn = 0](const Launch& launch) mutable {
        *launch.get<float*>(0) = launch.threads() < kCount ? 0.99F : 1 + 1e-6F * static_cast<float>(turn++ % 5);
        return time_for_block(launch);
      },
      on_device<float>());
}

void versions() {
  nvtxRangePushA("solve");
  run(std::getenv("RENAMED") != nullptr ? "_Z11sweep_tiledv" : "_Z5sweepv", 8,
      static_cast<unsigned>(from_environment("BLOCK", 64)), taking(from_environment("SWEEP", 49'200)));
  nvtxRangePop();
  run("_Z5scalev", 8, 64, taking(9200));
  run("_Z10scale_fastv", 8, 64, taking(4200));
  if (std::getenv("EXTRA") != nullptr) run("_Z5extrav", 8, 64, taking(1000));
}

}  // namespace

int main(int /*count*/, char** arguments) {
  use_device();
  const int status = play(arguments, {{"in_place", in_place},
                                      {"through_a_pointer", through_a_pointer},
                                      {"wandering", wandering},
                                      {"much_memory", much_memory},
                                      {"in_a_graph", in_a_graph},
                                      {"several", several},
                                      {"long_kernel", long_kernel},
                                      {"from_input", from_input},
                                      {"shared_with_a_thread", shared_with_a_thread},
                                      {"waits_for_the_host", waits_for_the_host},
                                      {"needs_its_grid", needs_its_grid},
                                      {"already_filled", already_filled},
                                      {"has_no_bounds_check", has_no_bounds_check},
                                      {"growing", growing},
                                      {"filled_through_a_pointer", filled_through_a_pointer},
                                      {"short_first_launch", short_first_launch},
                                      {"sizes", sizes},
                                      {"overruns_far", overruns_far},
                                      {"changes_nothing", changes_nothing},
                                      {"fragile", fragile},
                                      {"rounding", rounding},
                                      {"versions", versions}});
  return status + static_cast<int>(from_environment("STATUS", 0));
}
