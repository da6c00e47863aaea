// Asks the toolkit's own CUPTI, which needs no GPU for this, for the counters of each chip that is named.
#include <cupti.h>

#include <cstdint>
#include <iostream>

#include "sampling/counter_reader.hpp"

int main(int /*count*/, char** arguments) {
  std::uint32_t version = 0;
  cuptiGetVersion(&version);
  std::cout << version << '\n';
  for (char* const* chip = arguments + 1; *chip != nullptr; ++chip) {
    try {
      for (const char* name : kerntime::sampling::metrics_of(*chip)) std::cout << name << ' ';
    } catch (const std::exception& error) {
      std::cout << error.what();
    }
    std::cout << '\n';
  }
}
