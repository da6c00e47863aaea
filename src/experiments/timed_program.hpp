// A program whose kernels are being timed. Its first run is an ordinary recorded one, and the only one that the user
// sees: that shows which kernels matter and how long they take. Reruns, with the same input, then replay them.
#pragma once

#include <functional>
#include <span>

#include "analysis/cases/kernel_cases.hpp"
#include "experiments/rerunner.hpp"
#include "runner/logs/log_folder.hpp"

namespace kerntime {

using Progress = std::function<void(double share_done)>;

struct ReplaySettings {
  bool tunes = false, warm = false;
  double tolerance = 0;
  double budget = 0;  // for the replays, and for the GPU work that the program repeats in order to reach them
  measure::Goal goal;
  bool always_describe = false;  // rerun for the kernels' facts even if none can be replayed
  Progress progress;
  wire::Look look = wire::Look::none;
  bool captures = false;
};

// What --why and --counters ask for.
struct Inquiry {
  bool why = false, counters = false, no_counters = false;

  [[nodiscard]] bool is_made() const { return why || counters; }
};

// What a rerun gives for each case beyond its timing, if the settings ask for it.
struct Replayed {
  std::vector<wire::Tuning> tunings;
  std::vector<wire::Outputs> outputs;
  std::filesystem::path values;  // of the outputs
};

// An obstacle that names the budget that would do.
std::string budget_advice(double needed);

class TimedProgram {
 public:
  // Makes the first run.
  TimedProgram(std::vector<std::string> command, InputReplay& input, Rerunner::Announce announce,
               std::function<void()> on_program_ended);

  [[nodiscard]] const std::string& command() const { return quoted_; }
  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] const std::optional<std::string>& no_gpu() const { return no_gpu_; }
  [[nodiscard]] const Survey& found() const { return found_; }
  [[nodiscard]] const std::vector<Note>& notes() const { return notes_; }
  [[nodiscard]] const Recording& sources() const { return sources_; }  // only the digests of its source files
  [[nodiscard]] bool was_interrupted() const { return runner_.is_interrupted(); }
  [[nodiscard]] const Rerunner& runner() const { return runner_; }

  // Gives each case a replayed timing or an obstacle.
  Replayed replay(std::span<KernelCase* const> cases, const ReplaySettings& settings, const LogFolder& folder = {});

  // Adds causes and counters to the cases that were replayed, from reruns of their own. If that fails, a note says why.
  void explain(std::span<KernelCase* const> cases, const ReplaySettings& settings, const Inquiry& inquiry);

  // Another recorded run. Gives nothing if there may be no more, as when it does not do what the first did.
  std::optional<Survey> survey_again();

 private:
  using Take = std::function<bool(std::size_t index, const KernelCase& copy, const std::filesystem::path& file)>;
  std::string look_inside(const std::vector<KernelCase*>& cases, const ReplaySettings& settings, const Take& take);
  void rule_out(KernelCase& each, const ReplaySettings& settings) const;
  [[nodiscard]] Time time_limit() const;
  void note(std::string kind, std::string message);

  Rerunner runner_;
  std::string quoted_;
  int status_ = 0;
  Time wall_time_{};
  std::optional<std::string> no_gpu_;
  Survey found_;
  Recording sources_;
  std::vector<Note> notes_;
};

}  // namespace kerntime
