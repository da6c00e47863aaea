#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kerntime {

struct Ending {
  int status = 0;  // as a shell gives it: 128 + N after signal N
  int signal = 0;
};

// The file that a shell would run for `name`. Throws an Error if there is none.
std::filesystem::path find_program(const std::string& name);

// Runs a program on our own stdin, stdout and stderr, with `variables` added to our environment, and waits for it.
// A signal meant to end the run goes to the program, so that we live to report.
Ending run_child(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                 const std::map<std::string, std::string>& variables);

}  // namespace kerntime
