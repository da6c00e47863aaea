// How a file spells its calls of CUDA.
#pragma once

#include "patch/source_text.hpp"
#include "resolve/packages.hpp"

namespace kerntime::patch {

bool is_runtime_call(Syntax node);
bool is_driver_call(Syntax node);

// The macro or function that checks this call's result, as in `CHECK(call);`, or nothing.
std::string checker_of(const SourceText& file, const Lineage& call);

// A statement that makes a call, with the check that most calls of its kind have in that function.
std::string checked_statement(const SourceText& file, Syntax function, const std::string& call);

// A statement that waits for the GPU, by the names that the file has. It declines where the file has none.
std::string wait_statement(const SourceText& file, const Lineage& place, Framework framework);

}  // namespace kerntime::patch
