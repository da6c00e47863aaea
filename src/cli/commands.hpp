// The commands. Each returns its exit status, or throws an Error.
#pragma once

#include <string>
#include <vector>

#include "cli/outputs.hpp"

namespace kerntime {

struct RunOptions {
  std::vector<std::string> command;
  std::string recording;
  bool watch_memory = false, try_fixes = false;
  OutputOptions outputs;
};
int run_command(const RunOptions& options);

struct ReportOptions {
  std::vector<std::string> inputs;
  OutputOptions outputs;
};
int report_command(const ReportOptions& options);

}  // namespace kerntime
