// One process as analysis reads it: what was observed, what that can show, and whose each call is.
#pragma once

#include "resolve/host_places.hpp"
#include "resolve/pairing/pairing.hpp"
#include "resolve/sites.hpp"
#include "resolve/visibility.hpp"

namespace kerntime {

struct Program {
  explicit Program(const Trace& of) : trace(of) {}

  [[nodiscard]] bool sees(Sight sight) const { return visibility.sees(sight); }

  const Trace& trace;
  Visibility visibility{trace};
  Sites sites{trace};
  HostPlaces host_places{trace, sites};
  Pairing pairing = pair_reads(trace, sites);
};

}  // namespace kerntime
