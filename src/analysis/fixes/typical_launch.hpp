#pragma once

#include <vector>

#include "analysis/facts.hpp"

namespace kerntime {

// How long a recorded launch took the host, at each point of a run, and how much of that was recording. Neither is one
// figure: a host's speed changes by a third from one moment to the next, and recording slows down more than launching.
class TypicalLaunch {
 public:
  struct Times {
    Time whole{}, recording{};
  };

  TypicalLaunch(const Trace& trace, const Timeline& timeline);

  // A usual host's, if there is no launch at all.
  [[nodiscard]] Times near(CallId call) const;

 private:
  struct Spell {
    CallId last;
    Times times;
  };

  [[nodiscard]] std::size_t spell_of(CallId call) const;
  void find_spells(const Trace& trace, const Timeline& timeline);
  void measure_recording(const Trace& trace);

  std::vector<Spell> spells_;  // in order, and at least one
};

}  // namespace kerntime
