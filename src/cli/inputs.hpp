// The files and folders that `report` and `compare` are given.
#pragma once

#include <string>
#include <vector>

#include "analysis/jobs/ranks.hpp"
#include "analysis/results.hpp"
#include "trace/trace.hpp"

namespace kerntime {

struct Inputs {
  std::vector<Recording> recordings;
  std::vector<Member> members;  // one for each, unless a single file was named
  std::vector<RunNote> notes;   // on the reading itself, such as a file that was passed over
};

// Reads them side by side. Throws an Error for the first that cannot be read, or that one of `outputs` would replace.
Inputs read_inputs(const std::vector<std::string>& names, const std::vector<std::string>& outputs,
                   const std::string& mine = {});

// Whether an argument is meant for read_inputs, and is neither a command nor saved results. It reads no pipe.
bool names_recording(const std::string& argument);

}  // namespace kerntime
