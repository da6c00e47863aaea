// The options that every reporting command shares, and what they do.
#pragma once

#include <cstdio>
#include <optional>
#include <string>

#include "analysis/results.hpp"
#include "cli/output_file.hpp"

namespace kerntime {

inline constexpr int kBadInput = 2, kFailOnMet = 3;

struct OutputOptions {
  std::string json, fail_on;
};

class Outputs {
 public:
  // Throws an Error if a file could not be written. `stream` takes the text report, or what replaces it.
  Outputs(OutputOptions options, std::FILE* stream);

  // Returns the exit status that the results call for.
  int write(const Results& results) const;

 private:
  OutputOptions options_;
  std::FILE* stream_;
  std::optional<OutputFile> json_;
};

// Prints the one line that a failure gets.
void print_error(std::string_view message);

}  // namespace kerntime
