// Each command's options and help. Parsing, the man page and the shells' completions all come from these.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"

namespace kerntime {

CLI::App& add_run(CLI::App& app, RunOptions& options);
CLI::App& add_report(CLI::App& app, ReportOptions& options);
CLI::App& add_bench(CLI::App& app, BenchOptions& options);  // or tune
CLI::App& add_compare(CLI::App& app, CompareOptions& options);
CLI::App& add_occupancy(CLI::App& app, OccupancyOptions& options);
CLI::App& add_explain(CLI::App& app, OccupancyOptions& options);
CLI::App& add_study(CLI::App& app, StudyOptions& options);
CLI::App& add_devices(CLI::App& app, StudyOptions& options);
CLI::App& add_doctor(CLI::App& app, std::string& json);

}  // namespace kerntime
