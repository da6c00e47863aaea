// Runs a program once for the user, and then again out of sight, in such a way that its files stay as the first run
// left them. Where that cannot be done, or a rerun would be given other input, there is an obstacle and no rerun.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "experiments/inherited_descriptors.hpp"
#include "experiments/input_replay.hpp"
#include "experiments/repeatability.hpp"
#include "runner/child.hpp"
#include "runner/record.hpp"

namespace kerntime {

// Reasons to give up.
std::string ended_otherwise(const Ending& rerun, int first_status);
inline constexpr std::string_view kSkippedItsWork =
    "a rerun did no GPU work, so it may skip its work when its output exists";

class Rerunner {
 public:
  using Announce = std::function<void(std::string_view line)>;
  using TakeFiles = std::function<void(const std::filesystem::path& log_folder)>;  // before it is removed
  using Inspect = std::function<void(const Journal&)>;

  // `announce` is given a warning for the user just before the first rerun.
  Rerunner(std::vector<std::string> command, InputReplay& input, Announce announce);

  [[nodiscard]] const std::vector<std::string>& command() const { return command_; }

  // The recorded run whose output and files the user gets.
  RecordedRun first_run(RecordOptions options);

  [[nodiscard]] const std::optional<RerunObstacle>& obstacle() const { return obstacle_; }
  void give_up(std::string why);

  // Whether the user has asked kerntime to stop, in the first run or since.
  [[nodiscard]] bool is_interrupted() const;
  [[nodiscard]] bool may_rerun() const { return !obstacle_ && !is_interrupted(); }
  [[nodiscard]] std::string why_not_rerun() const;  // a clause

  // The options' variables must load the extended probe. Its output goes nowhere, unless they say where. `inspect` sees
  // its files before they are put back. Gives nothing if it may not be rerun, or no longer may when it ends.
  std::optional<Ending> rerun(ChildOptions options, const Inspect& inspect = {});
  std::optional<RecordedRun> record_again(Time time_limit, Variables variables = {}, const TakeFiles& take = {});

 private:
  std::vector<std::string> command_;
  InputReplay& input_;
  Announce announce_;
  InheritedDescriptors inherited_;
  std::optional<RerunObstacle> obstacle_;
  bool interrupted_ = false;
};

}  // namespace kerntime
