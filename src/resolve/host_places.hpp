// Where in the user's program each sample found the host.
#pragma once

#include "resolve/sites.hpp"

namespace kerntime {

struct HostPlace {
  Place place;          // it has frames, and no call
  SourceFrame package;  // the installed Python function that was running beneath them, if any
};
using HostPlaceId = Id<HostPlace>;

class HostPlaces {
 public:
  HostPlaces(const Trace& trace, const Sites& sites);

  // None if the sample has nothing of the user's. Samples that differ only in installed code share a place.
  [[nodiscard]] HostPlaceId of(const HostSample& sample) const {
    return sample.stack ? of_stack_[sample.stack] : HostPlaceId();
  }
  const HostPlace& operator[](HostPlaceId id) const { return places_[id]; }

 private:
  Table<SampledStack, HostPlaceId> of_stack_;
  Table<HostPlace> places_;
};

// A place on the way to a sample's, without the frames beneath `depth` of the outermost.
Place outer_part(const Place& sampled, std::size_t depth);

// "step (sgd.py)", as a call's origin has it. Empty for no frame.
std::string function_in_file(const SourceFrame& package);

}  // namespace kerntime
