// Programs before and after a change, for compare, and kernels that tune could misjudge. NEW=1 gives the second form.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "simulated.hpp"

namespace {

using simulator::Launch;
const bool is_new = from_environment("NEW", 0) != 0;

template <class... Arguments>
void run(const char* name, unsigned grid, unsigned block, const simulator::Body& body, Arguments... arguments) {
  std::array<void*, sizeof...(Arguments)> parameters{&arguments...};
  check(cuLaunchKernel(simulator::define(name, {sizeof arguments...}, body), grid, 1, 1, block, 1, 1, 0, nullptr,
                       parameters.data(), nullptr));
  check(cuCtxSynchronize());
}

float* filled(unsigned seed = 1) {
  auto* values = on_device<float>();
  std::mt19937 random(seed);
  std::generate_n(values, kCount, [&] { return static_cast<float>(random() % 1000) / 1000; });
  return values;
}

std::uint64_t old_or_new(std::uint64_t before, std::uint64_t after) { return is_new ? after : before; }

// out[i] = change(in[i]), for the first `count`.
template <class Change>
void map(const char* name, const float* in, float* out, std::uint64_t time, Change change, std::size_t count = kCount) {
  const auto body = [=](const Launch& launch) {
    std::transform(launch.get<float*>(0), launch.get<float*>(0) + count, launch.get<float*>(1), change);
    return time;
  };
  run(name, 625, 64, body, in, out);
}

float doubled(float value) { return 2 * value; }

void renamed() { run(is_new ? "_Z13project_fusedv" : "_Z7projectv", 8, 64, taking(old_or_new(10'000, 80'000))); }

void split() {
  run("_Z9normalisev", 8, 64, taking(old_or_new(20'000, 10'000)));
  if (is_new) run("_Z14normalise_restv", 8, 64, taking(80'000));
}

void more_often() {
  for (std::uint64_t step = 0; step < old_or_new(2, 40); ++step) run("_Z5relaxv", 8, 64, taking(10'000));
  run("_Z5otherv", 8, 64, taking(10'000));
}

void half_the_work() {
  map("_Z5scalePKfPf", filled(), on_device<float>(), old_or_new(8000, 4000), doubled, old_or_new(kCount, kCount / 2));
}

// The second finds the first's result in its output.
void two_in_one_buffer() {
  const float* in = filled();
  float* out = filled(2);
  map("_Z5naivePKfPf", in, out, 8000, doubled);
  map("_Z5tiledPKfPf", in, out, 4000, doubled, old_or_new(kCount, kCount / 2));
}

// Some results cancel to nearly nothing.
void rounds_otherwise() {
  map("_Z6centrePKfPf", filled(), on_device<float>(), old_or_new(8000, 4000),
      [](float value) { return value - (is_new ? 0.5000001F : 0.5F); });
}

void other_input() { map("_Z5scalePKfPf", filled(is_new ? 2 : 1), on_device<float>(), 4000, doubled); }

void other_argument() {
  const auto body = [](const Launch& launch) { return *launch.get<float*>(0) = launch.get<float>(1), 4000; };
  run("_Z3setPff", 1, 1, body, on_device<float>(), is_new ? 2.0F : 1.0F);
}

// Each process has other noise, which no argument shows.
void noisy() {
  const auto body = [](const Launch& launch) {
    std::mt19937 random(getpid());
    std::generate_n(launch.get<float*>(0), kCount,
                    [&] { return static_cast<float>(from_environment("MEAN", 10) + random() % 2); });
    return old_or_new(8000, 4000);
  };
  run("_Z6samplePf", 1, 1, body, on_device<float>());
}

void in_two_steps() {
  float* values = filled();
  map("_Z5firstPKfPf", values, values, 4000, [](float value) { return value * (is_new ? 2.0F : 4.0F); });
  if (is_new) map("_Z6secondPKfPf", values, values, 4000, doubled);
}

void block_sums() {
  const auto body = [](const Launch& launch) {
    const std::size_t each = kCount / launch.grid[0];
    for (std::size_t block = 0; block < launch.grid[0]; ++block) {
      const float* part = launch.get<float*>(0) + block * each;
      launch.get<float*>(1)[block] = std::accumulate(part, part + each, 0.0F);
    }
    return 4000;
  };
  run("_Z6reducePKfPf", is_new ? 50 : 100, 64, body, filled(), on_device<float>());
}

void crashes_on_zeros() {
  const auto body = [](const Launch& launch) {
    if (*launch.get<int*>(0) == 0) simulator::fault();
    return ++*launch.get<int*>(0), 4000;
  };
  int* count = on_device();
  *count = 1;
  run("_Z6dividePi", 1, 1, body, count);
}

// Fewer threads are quicker. With STRIDES it loops over its data, and otherwise it needs a thread for each element.
std::size_t reach_of(const Launch& launch) {
  return from_environment("STRIDES", 0) != 0 ? kCount : std::min(kCount, launch.threads());
}

void finds_early() {
  float* in = filled();
  in[1234] = INFINITY;
  const auto body = [](const Launch& launch) {
    const float* values = launch.get<float*>(0);
    if (!std::all_of(values, values + reach_of(launch), [](float each) { return std::isfinite(each); }))
      *launch.get<int*>(1) = 1;
    return launch.threads();
  };
  run("_Z12any_overflowPKfPi", 625, 64, body, in, on_device(1));
}

void largest_is_early() {
  float* in = filled();
  in[1234] = 7;
  const auto body = [](const Launch& launch) {
    *launch.get<float*>(1) = *std::max_element(launch.get<float*>(0), launch.get<float*>(0) + reach_of(launch));
    return launch.threads();
  };
  run("_Z7largestPKfPf", 625, 64, body, in, on_device<float>(1));
}

// A block for each row, whose mean rounds otherwise in larger blocks.
void centre_rows() {
  const auto body = [](const Launch& launch) {
    const float mean = launch.block[0] == 32 ? 0.5F : 0.5000001F;
    const std::size_t count = std::min<std::size_t>(kCount, std::size_t{launch.grid[0]} * 400);
    std::transform(launch.get<float*>(0), launch.get<float*>(0) + count, launch.get<float*>(1),
                   [&](float value) { return value - mean; });
    return launch.grid[0] * (launch.block[0] == 128 ? 40 : 80);
  };
  run("_Z11centre_rowsPKfPf", 100, 32, body, filled(), on_device<float>());
}

void long_templates() {
  run("_Z11elementwiseILi4E32BinaryFunctorWithALongLongerNameIf10AddFunctorEEvv", 8, 64, taking(9200));
  for (int i = 0; i < 3; ++i)
    run("_Z11elementwiseILi4E32BinaryFunctorWithALongLongerNameIf10MulFunctorEEvv", 8, 64, taking(9200));
}

}  // namespace

int main(int /*count*/, char** arguments) {
  use_device();
  return play(arguments, {{"renamed", renamed},
                          {"split", split},
                          {"more_often", more_often},
                          {"half_the_work", half_the_work},
                          {"two_in_one_buffer", two_in_one_buffer},
                          {"rounds_otherwise", rounds_otherwise},
                          {"other_input", other_input},
                          {"other_argument", other_argument},
                          {"noisy", noisy},
                          {"in_two_steps", in_two_steps},
                          {"block_sums", block_sums},
                          {"crashes_on_zeros", crashes_on_zeros},
                          {"finds_early", finds_early},
                          {"largest_is_early", largest_is_early},
                          {"centre_rows", centre_rows},
                          {"long_templates", long_templates}});
}
