// Reaches one launch along many paths. The grid's width says which path it was, so that a test can check each stack.
#include <alloca.h>

#include "gpu.hpp"

// Plain names, and a frame for each.
#define FRAME extern "C" __attribute__((noinline))

namespace {

constexpr unsigned kRounds = 3;
constexpr std::size_t kMostPadding = 256, kStackAlignment = 16;

CUfunction function = nullptr;
void* volatile escaped = nullptr;

}  // namespace

FRAME void leaf(unsigned path) { check(cuLaunchKernel(function, path, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr)); }
FRAME void shared(unsigned path) { leaf(path); }
FRAME void left() { shared(1); }
FRAME void right() { shared(2); }

FRAME void descend(unsigned levels, unsigned path) {
  if (levels == 1) return leaf(path);
  descend(levels - 1, path);
}

// The padding is never written, so it still holds the return addresses of earlier calls.
FRAME void padded(std::size_t bytes, unsigned levels, unsigned path) {
  escaped = alloca(bytes + 1);
  if (levels == 1) {
    leaf(path);
  } else {
    padded(0, levels - 1, path);
  }
  escaped = nullptr;
}

FRAME void detour(unsigned path) { padded(0, 1, path); }

FRAME void two_callers() {
  for (unsigned round = 0; round < kRounds; ++round) {
    left();
    right();
  }
}

FRAME void two_lines() {
  for (unsigned round = 0; round < kRounds; ++round) {
    shared(1);  // @first_line
    shared(2);  // @second_line
  }
}

FRAME void recursion() {
  for (const unsigned levels : {1, 2, 3, 20, 3, 2, 1, 20}) descend(levels, levels);
}

FRAME void very_deep() { descend(1000, 1); }

// At some padding, the two paths reach the launch with the same stack pointer.
FRAME void alloca_or_detour() {
  for (std::size_t bytes = 0; bytes <= kMostPadding; bytes += kStackAlignment) {
    detour(2);
    padded(bytes, 1, 1);
  }
}

// Here they also share their outer frames, call for call.
FRAME void alloca_or_recursion() {
  for (unsigned step = 0; step <= 2 * kMostPadding / kStackAlignment; ++step) {
    const unsigned levels = 2 - step % 2;
    padded(std::size_t{step % 2} * (step / 2) * kStackAlignment, levels, levels);
  }
}

int main(int /*count*/, char** arguments) {
  function = start_with("scale");
  return play(arguments, {{"two_callers", two_callers},
                          {"two_lines", two_lines},
                          {"recursion", recursion},
                          {"very_deep", very_deep},
                          {"alloca_or_detour", alloca_or_detour},
                          {"alloca_or_recursion", alloca_or_recursion}});
}
