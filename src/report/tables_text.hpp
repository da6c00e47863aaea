// The tables of a run's report.
#pragma once

#include "analysis/results.hpp"
#include "report/page.hpp"
#include "report/terminal.hpp"

namespace kerntime {

// Whether the main loop is long enough to open the report.
bool has_headline(const Results& results);
void write_headline(const Results& results, Page& page);

// Each is left out where there is nothing to show.
void write_account(const Results& results, Page& page);
void write_lines(const Results& results, Length length, Page& page);
void write_modules(const Results& results, Page& page);
void write_copies(const Results& results, Length length, Page& page);
void write_kernels(const Results& results, Length length, Page& page);

// Ends a list, of which some rows may have been left out.
void write_rest(std::size_t rows, std::size_t shown, Length length, Page& page);

// "rank 3: ", or nothing if the report has one process.
std::string whose(const Results& results, std::span<const std::size_t> processes);
const char* on_shared_rows(const Results& results);

}  // namespace kerntime
