// Attributes every instant of a process to one cost, in one pass that stores none of them.
#pragma once

#include <functional>
#include <span>

#include "analysis/account/account.hpp"
#include "analysis/recorder_cost.hpp"

namespace kerntime {

// Gets each stretch in which no GPU worked, with the call that the host was in or on its way to. That may be none.
using IdleVisitor = std::function<void(Span idle, Cost cost, CallId call)>;

// One account for each span, which may overlap and come in any order.
std::vector<Account> accounts_of(const Program& program, const Timeline& timeline, const RecorderCost& recorder,
                                 std::span<const Span> spans, const IdleVisitor& visit);

}  // namespace kerntime
