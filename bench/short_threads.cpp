// Starts and joins one thread after another. Each reads the clock, and so needs a log.
#include <chrono>
#include <thread>

#include "turns.hpp"

int main() {
  constexpr int kThreadsInTurn = 625;            // 10,000 in all
  std::chrono::steady_clock::time_point latest;  // kept, or the read would be a tail call, and seem the C++ library's
  take_turns(kThreadsInTurn, [&](int count) {
    for (int i = 0; i < count; ++i) std::thread([&] { latest = std::chrono::steady_clock::now(); }).join();
  });
}
