#pragma once

#include "analysis/results.hpp"
#include "report/json_parts.hpp"

namespace kerntime {

Json account_json(const std::optional<Account>& account);

// The fields account, steps, lines, operators, stacks and copies.
Json breakdown_json(const Results& results);

}  // namespace kerntime
