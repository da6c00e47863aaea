// A rerun that obeys a plan: it skips waits, inserts others, applies remedies, and notes what the program produces.
#pragma once

#include "probe/call.hpp"

namespace kerntime::probe::trial {

// Maps the plan. Returns false if it cannot be used.
bool start(const char* path);

// Returns whether the call is to be skipped.
bool before(Call& call);
void after(const Call& call);

void before_clock_read(ReturnSlot caller);

}  // namespace kerntime::probe::trial
