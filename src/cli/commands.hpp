// The commands. Each returns its exit status, or throws an Error.
#pragma once

#include <string>
#include <vector>

#include "analysis/cases/timing_results.hpp"
#include "cli/outputs.hpp"
#include "experiments/timed_program.hpp"

namespace kerntime {

struct RunOptions {
  std::vector<std::string> command;
  std::string recording;
  bool watch_memory = false, try_fixes = false, graph_nodes = false, no_samples = false;
  double delay = 0, duration = 0;  // seconds; a duration of 0 is no limit
  bool profiler_calls = false, blocks_only = false;
  std::string range;
  double max_size = 4000;  // megabytes
  OutputOptions outputs;
};
int run_command(const RunOptions& given);

struct ReportOptions {
  std::vector<std::string> inputs;
  OutputOptions outputs;
};
int report_command(const ReportOptions& options);

struct TimingOptions {
  std::string kernel;
  OutputNames outputs;
  bool warm = false;
  double budget = 60;  // seconds
  Inquiry inquiry;
  measure::Workload work;
};

struct BenchOptions : TimingOptions {
  bool tunes = false, sustained = false;
  double tolerance = 0;
  std::vector<std::string> command;
};
int bench_command(const BenchOptions& options);

// What bench and tune do once the program has had its first run.
TuneResults time_kernels(TimedProgram& program, const BenchOptions& options);
// Throws an Error if the kernel went unreplayed for want of memory.
void require_memory_for(const KernelCase& kernel);

struct CompareOptions : TimingOptions {
  std::vector<std::string> sides;
  std::string against, range, fail_on;
  double threshold = 1;   // percent
  double tolerance = -1;  // each type's own, if it is negative
  bool has_budget = false;
};
int compare_command(const CompareOptions& options);

// The form of compare whose sides are recordings, or other profilers' traces.
int compare_recordings(const CompareOptions& options);
// The --fail-on of both forms.
bool fails_gate(measure::Verdict verdict, std::string_view fail_on);
inline constexpr const char* kNothingToJudge = "nothing was compared, so --fail-on has nothing to judge";

struct OccupancyOptions {
  std::string binary, kernel, device, block, grid, json;
  int registers = 0, shared = 0;
};
int occupancy_command(const OccupancyOptions& options);
int explain_command(const OccupancyOptions& options);

struct StudyOptions {
  std::string question;
  OutputNames outputs;
};
int study_command(const StudyOptions& options);
int devices_command(const StudyOptions& options);

int doctor_command(const std::string& json);

}  // namespace kerntime
