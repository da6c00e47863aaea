// What `doctor` found.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace kerntime {

struct Check {
  enum class State : std::uint8_t { ok, warning, failed };
  std::string name;
  State state;
  std::string message;
};

struct Checkup {
  std::vector<Check> checks;

  [[nodiscard]] bool passed() const { return std::ranges::count(checks, Check::State::failed, &Check::state) == 0; }
};

}  // namespace kerntime
