// Reads the clock in a loop. Built as a shared library inside a site-packages folder, it stands for an installed one.
// The program that links it has no code of its own, not even main.
#include <cstdio>
#include <ctime>

int main() {
  constexpr int kReads = 5'000'000;
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int i = 0; i < kReads; ++i) clock_gettime(CLOCK_MONOTONIC, &stop);
  const double total =
      static_cast<double>(stop.tv_sec - start.tv_sec) * 1e9 + static_cast<double>(stop.tv_nsec - start.tv_nsec);
  std::printf("figures: %.2f\n", total / kReads);
  return 0;
}
