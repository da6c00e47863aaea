#pragma once

#include <vector>

#include "analysis/facts.hpp"

namespace kerntime {

// How long a recorded launch took the host, at each point of a run. It is not one figure: a host's speed changes by a
// third from one moment to the next, and the recorder's share of a launch changes with it.
class TypicalLaunch {
 public:
  TypicalLaunch(const Trace& trace, const Timeline& timeline);

  // Unknown if there is no launch at all.
  [[nodiscard]] std::optional<Time> near(CallId call) const;

 private:
  struct Spell {
    CallId last;
    Time median{};
  };

  std::vector<Spell> spells_;  // in order
};

}  // namespace kerntime
