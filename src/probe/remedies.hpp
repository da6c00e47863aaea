// The fixes of a trial that need memory and exceptions are in the library that replays. This is what it exports for
// them.
#pragma once

#include "probe/call.hpp"
#include "wire/plan.hpp"

namespace kerntime::probe::remedies {

// `site` is null unless the plan has a remedy for this call. Returns whether the call is to be skipped.
using Before = bool(Call& call, wire::Site* site);
using After = void(const Call& call, wire::Site* site);
using Release = void();  // submits what is held back

}  // namespace kerntime::probe::remedies
