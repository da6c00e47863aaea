// Reads the clock twice round a launch, and times nothing. It is built with no line tables.
#include <chrono>
#include <random>

#include "gpu.hpp"

namespace {

using std::chrono::system_clock;

void two_decks() {
  CUfunction scale = start_with("scale");
  std::mt19937 first(system_clock::now().time_since_epoch().count());
  launch(scale);
  const auto later = static_cast<unsigned>(system_clock::now().time_since_epoch().count());
  std::default_random_engine second(later);
  check(cuCtxSynchronize());
  std::printf("%lu\n", first() + second());
}

void two_lines() {
  CUfunction scale = start_with("scale");
  const std::time_t first = system_clock::to_time_t(system_clock::now());
  launch(scale);
  const std::time_t second = system_clock::to_time_t(system_clock::now());
  check(cuCtxSynchronize());
  std::printf("%ld %ld\n", first, second);
}

// The near miss: an engine that follows a timer's start, with a seed of its own.
void one_engine() {
  CUfunction scale = start_with("scale");
  const auto first = system_clock::now();
  std::mt19937 engine(1);
  launch(scale);
  const auto second = system_clock::now();
  check(cuCtxSynchronize());
  std::printf("%ld %lu\n", (second - first).count(), engine());
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"seeds", two_decks}, {"dates", two_lines}, {"timer", one_engine}});
}
