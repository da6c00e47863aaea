#pragma once

#include <filesystem>

#include "runner/logs/sources_that_ran.hpp"
#include "trace/trace.hpp"

namespace kerntime {

// Copies into the trace the lines of the user's source that its frames name, and those after each clock read, where
// the subtraction shows which reads belong together. A report then needs no source file.
void add_excerpts(Trace& trace, Interner& intern, SourcesThatRan& sources);

// Adds the user's Python files that another profiler's trace names, where they are found from here or from `beside`.
void add_python_sources(Trace& trace, const std::filesystem::path& beside);

}  // namespace kerntime
