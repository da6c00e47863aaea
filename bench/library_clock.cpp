// Reads the clock in a loop. Built as a shared library inside a site-packages folder, it stands for an installed one.
// The program that links it has no code of its own, not even main.
#include <ctime>

#include "turns.hpp"

int main() {
  take_turns(200'000, [](int reads) {
    timespec time{};
    for (int i = 0; i < reads; ++i) clock_gettime(CLOCK_MONOTONIC, &time);
  });
  return 0;
}
