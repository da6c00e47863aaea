// Since when a library has been at work for the coming CUDA call.
//
// A compiler works for seconds before its first CUDA call, and nothing in that call tells its time from the program's
// own. But compilers read clocks, open libraries and start programs. The first such sign opens a prelude, which lasts
// until new code is loaded. In Python a launch or a wait also ends it, and it counts only for a call under the same
// line of the user's.
#pragma once

#include "probe/call.hpp"
#include "probe/thread_log.hpp"

namespace kerntime::probe::prelude {

namespace detail {
inline constinit thread_local bool is_open = false;
inline constinit thread_local std::int64_t last_look = 0;  // for the user's line
}  // namespace detail

// A library has given a sign of life on this thread.
void note_sign();

// The next sign is not passed over for coming soon after the last one. It may be the only one that a compiler gives.
inline void heed_next_sign() { detail::last_look = 0; }

inline bool is_open() { return detail::is_open; }

// Follows the call's own record.
void close(ThreadLog& log, const Call& call, std::int64_t entered);

}  // namespace kerntime::probe::prelude
