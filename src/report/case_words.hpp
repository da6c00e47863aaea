// What the reports of bench, tune and compare share.
#pragma once

#include "analysis/cases/timing_results.hpp"
#include "report/page.hpp"

namespace kerntime {

std::string time_or_unknown(double time);
std::string place_of(const KernelCase& of);        // "replace.cu:40"
std::string name_and_range(const KernelCase& of);  // "add [warm-up]"
std::string label_of(const KernelCase& of);        // both of those

// Escaped, so that it stays text, and in one cell of a table.
std::string as_markdown(std::string_view text);

// Adds the remarks and the notes, and gives the page's text.
std::string finish(Page& page, std::vector<std::string> remarks, const std::vector<Note>& notes);

// "the same", or "not compared: its inputs differ".
std::string output_in_words(const OutputVerdict& output);

}  // namespace kerntime
