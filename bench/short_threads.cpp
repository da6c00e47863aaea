// Starts and joins one thread after another. Each reads the clock, and so needs a log.
#include <chrono>
#include <thread>

#include "turns.hpp"

int main() {
  constexpr int kThreadsInTurn = 625;  // 10,000 in all
  take_turns(kThreadsInTurn, [](int count) {
    for (int i = 0; i < count; ++i) {
      std::thread([] { [[maybe_unused]] const volatile auto time = std::chrono::steady_clock::now(); }).join();
    }
  });
}
