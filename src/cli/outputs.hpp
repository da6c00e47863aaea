// The options that every reporting command shares, and what they do.
#pragma once

#include <cstdio>
#include <optional>
#include <string>

#include "analysis/results.hpp"
#include "analysis/suppressions.hpp"
#include "cli/output_file.hpp"

namespace kerntime {

inline constexpr int kBadInput = 2, kFailOnMet = 3;

struct OutputOptions {
  std::string json, fail_on, suppress;
};

class Outputs {
 public:
  // Throws an Error if a file could not be read or written. `stream` takes the text report, or what replaces it.
  Outputs(OutputOptions options, std::FILE* stream);

  [[nodiscard]] const std::vector<Suppression>& suppressions() const { return suppressions_; }

  // Returns the exit status that the results call for.
  int write(const Results& results) const;

 private:
  OutputOptions options_;
  std::FILE* stream_;
  std::optional<OutputFile> json_;
  std::vector<Suppression> suppressions_;
};

// Prints one line of our own on stderr, such as the one that a failure gets.
void print_line(std::string_view message);

}  // namespace kerntime
