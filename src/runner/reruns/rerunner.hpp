// Runs a program once for the user, and then again out of sight.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runner/record.hpp"
#include "runner/reruns/input_replay.hpp"

namespace kerntime {

class Rerunner {
 public:
  using Announce = std::function<void(std::string_view line)>;

  // `announce` is given a warning for the user just before the first rerun.
  Rerunner(std::vector<std::string> command, InputReplay& input, Announce announce)
      : command_(std::move(command)), input_(input), announce_(std::move(announce)) {}

  // The recorded run whose output and files the user gets.
  RecordedRun first_run(RecordOptions options) {
    options.input = input_.for_first_run();
    RecordedRun run = record(command_, options);
    input_.end_first_run();
    return run;
  }

  [[nodiscard]] const std::vector<std::string>& command() const { return command_; }
  [[nodiscard]] const InputReplay& input() const { return input_; }

 private:
  std::vector<std::string> command_;
  InputReplay& input_;
  Announce announce_;
};

}  // namespace kerntime
