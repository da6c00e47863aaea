// Which of a program's cases to time.
#pragma once

#include "analysis/cases/kernel_cases.hpp"

namespace kerntime {

// Those whose signature, or name as a range, has a match. Throws an Error that lists them all if none has.
std::vector<KernelCase> matching(const std::vector<KernelCase>& cases, const std::string& pattern, bool ranges = false);

// The time in place of those whose signature has a match.
double time_of_matching(const std::vector<KernelCase>& cases, const std::string& pattern);
bool matches(const KernelCase& kernel, const std::string& pattern);

// The costliest, until the rest hold a negligible share of the GPU time. In their first order.
std::vector<KernelCase> costliest(const std::vector<KernelCase>& cases, std::size_t most,
                                  double negligible_share = 0.01);

}  // namespace kerntime
