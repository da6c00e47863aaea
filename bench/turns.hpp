// A benchmarked program's side of turns.py.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>

// For each line of the standard input, calls `prepare`, times `burst` and prints the nanoseconds for each of its
// `count` steps. Returns how many turns there were.
template <class Burst, class Prepare>
int take_turns(int count, Burst burst, Prepare prepare) {
  using Clock = std::chrono::steady_clock;
  std::printf("ready: %d\n", getpid());
  std::fflush(stdout);
  int turns = 0;
  for (; std::getchar() == '\n'; ++turns) {
    prepare();
    const auto start = Clock::now();
    burst(count);
    const std::chrono::duration<double, std::nano> taken = Clock::now() - start;
    std::printf("figures: %.2f\n", taken.count() / count);
    std::fflush(stdout);
  }
  return turns;
}

template <class Burst>
int take_turns(int count, Burst burst) {
  return take_turns(count, burst, [] {});
}
