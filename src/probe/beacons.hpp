#pragma once

#include "wire/samples.hpp"

namespace kerntime::probe {

// Shows the runner's sampler a beacon, which must never be freed. Those beyond its room go unsampled.
void show_beacon(wire::Beacon& beacon);

}  // namespace kerntime::probe
