// The words for where the time went.
#pragma once

#include <string>

#include "analysis/results.hpp"

namespace kerntime {

// These names are a promise to scripts.
const char* name_of(Cost cost);
const char* name_of(Bound bound);
const char* name_of(Direction direction);
const char* name_of(Memory memory);

const char* words_of(Cost cost);  // "host work"

// "launching 54%, host work 35%, kernels 10%": the largest first, and none that rounds to nothing.
std::string shares_in_words(const Account& account);

// "step 35 ms, GPU 9% busy: host work or input before data.py:17"
std::string headline_of(const StepSummary& steps);

// On start-up, spikes and drift.
std::string remarks_on(const StepSummary& steps);

std::string place_of(const CopySummary& copies);

// The two cells with which a table of lines names one.
std::string name_of_line(const SourceFrame& frame, bool is_users);
std::string without_indent(const std::string& text);

}  // namespace kerntime
