// Why a line that waits has its verdict.
#pragma once

#include <variant>

#include "analysis/results.hpp"
#include "analysis/waits/waits.hpp"

namespace kerntime {

// One run of a line that the user wrote as a wait.
struct WrittenWait {
  Purpose purpose;
  Advice advice;
  CallName other;  // the call that relies on it or covers it, if one is known. For a timer or an access, "at line 9"
  Result result = kSuccess;
  bool in_window = false, stops_timer = false, of_variable = false;
};

// A call that waits as part of another job.
enum class ImpliedWait : std::uint8_t {
  hidden,
  unpromised,
  framework_alone,  // with no line of the user's
  no_line,
  jumped,
  profiler,
  framework,
  library,
  proof,
  download,
  ordered,
};

struct NeededByRanks {
  std::set<std::int32_t> ranks;
};

struct WaitReason {
  std::variant<WrittenWait, ImpliedWait, NeededByRanks, Difference> of;
};

inline std::shared_ptr<const WaitReason> wait_reason(decltype(WaitReason::of) of) {
  return std::make_shared<WaitReason>(WaitReason{std::move(of)});
}

}  // namespace kerntime
