#pragma once

#include <filesystem>

#include "runner/logs/sources_that_ran.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// A program that is wholly installed, such as a server, has no other lines to name than its packages'.
void adopt_installed_program(Trace& trace);

// Copies into the trace the lines of the user's source that a report can quote: those that its frames name, and a
// comment above one that suppresses a finding. The files in which clocks are read go whole into `whole_sources`.
void add_excerpts(Trace& trace, Interner& intern, SourcesThatRan& sources);

// Reads `whole_sources` from disk again. It does, and returns true, only if every file is there and has its digest.
bool reload_sources(Trace& trace);

// Adds the user's Python files that another profiler's trace names, where they are found from here or from `beside`.
void add_python_sources(Trace& trace, const std::filesystem::path& beside);

}  // namespace kerntime
