#include "probe/prelude.hpp"

#include <algorithm>

#include "probe/modules.hpp"
#include "probe/process.hpp"
#include "probe/python.hpp"

namespace kerntime::probe::prelude {
namespace {

// To find the user's line takes microseconds, so it is done no more often than this, but for the first sign in a
// timer and the start of a program. No compiler is quicker.
constexpr std::int64_t kShortest = 500'000;

struct Start {
  std::uint64_t line;
  std::int64_t time;
};

// By the number of the user's frames. A compiler that traces calls back into the user's code, and then goes on.
constinit thread_local std::array<Start, 8> starts{};
constinit thread_local std::int64_t first_sign = 0;

Start& start_for(const python::UsersLine& line) { return starts[std::min(line.depth, starts.size() - 1)]; }

// What the CUDA runtime loads on first use was compiled with the program, and lies in it.
bool loads_new_code(const Call& call) {
  if (call.op != wire::Op::load_code || call.operands.handle == 0) return false;
  const auto [start, end] = extent_of_module(call.operands.handle);
  return start == end;
}

bool runs_or_waits(wire::Op op) {
  return op == wire::Op::launch || op == wire::Op::launch_graph || is_explicit_wait(op);
}

}  // namespace

void note_sign() {
  if (!observing() || in_rerun() || (is_open() && !python::is_known())) return;
  const KeepErrno keep;
  const Inside inside;
  const std::int64_t time = monotonic_now();
  if (!is_open()) first_sign = time;
  detail::is_open = true;
  if (python::is_known() && time - detail::last_look < kShortest) return;
  detail::last_look = time;
  const python::UsersLine line = python::users_line();
  if (Start& start = start_for(line); start.line != line.key || start.time < first_sign) start = {line.key, time};
}

__attribute__((cold, noinline)) void close(ThreadLog& log, const Call& call, std::int64_t entered) {
  // A compiler asks what GPU there is, and JAX allocates between compiling and loading. Only a line can vouch for that.
  const bool ends = loads_new_code(call) || (python::is_known() && runs_or_waits(call.op));
  detail::is_open = !ends && (python::is_known() || call.op == wire::Op::other);
  if (!ends || entered - first_sign < kShortest) return;
  log.begin_slow();
  const python::UsersLine line = python::users_line();
  if (const Start& start = start_for(line); start.line == line.key && start.time >= first_sign)
    log.file().append(wire::Prelude{.start = start.time});
}

}  // namespace kerntime::probe::prelude
