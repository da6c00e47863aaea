// The words for why a kernel takes its time.
#pragma once

#include "analysis/cases/timing_results.hpp"

namespace kerntime {

const char* name_of(CauseKind kind);  // "bank-conflicts"

struct CauseWording {
  std::string message;
  std::string fix;  // empty at the card's limit
};
CauseWording wording_of(const Cause& cause);

std::string words_of(const KernelLine& line);  // "flip.cu:7", or empty

// "bound by bank conflicts at flip.cu:7", or empty if it has no causes.
std::string bound_of(const KernelCase& kernel);

// What differs between the two, and what bounds each.
std::vector<std::string> reasons_and_bounds(const Compared& pair);

// One sentence on why one side is faster, or empty if neither is or a side has no causes.
std::string why_one_is_faster(const Compared& pair);

}  // namespace kerntime
