// A rerun that replays launches. That needs memory and exceptions, so it is a library of its own, which gets each call.
#pragma once

#include "probe/call.hpp"

namespace kerntime::probe::replay {

// What that library exports. `alone` says that the program has no other thread.
using Before = void(const Call& call, bool alone);
using After = void(const Call& call);

void before(const Call& call);
void after(Call& call);

// Each takes an address in the code that is concerned, since the driver's own threads do not count.
void thread_started(const void* code);
void thread_joined(const void* code);

}  // namespace kerntime::probe::replay
