#pragma once

#include "analysis/results.hpp"
#include "report/json_parts.hpp"

namespace kerntime {

inline Json known(const std::optional<Time>& time) { return time ? Json(time->count()) : Json(); }

// The fields file, line and function.
Json frame_json(const SourceFrame& frame);

Json account_json(const std::optional<Account>& account);

// The fields account, steps, lines, operators, stacks, copies and modules.
Json breakdown_json(const Results& results);

}  // namespace kerntime
