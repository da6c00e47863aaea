#include "cli/recovery.hpp"

#include <fmt/format.h>

#include "analysis/notes.hpp"
#include "base/error.hpp"
#include "cli/outputs.hpp"
#include "experiments/journal.hpp"
#include "formats/kt.hpp"
#include "resolve/pairing/pairing.hpp"
#include "resolve/python_run.hpp"
#include "runner/logs/abandoned_runs.hpp"

namespace kerntime {
namespace {

// The logs go only once the recording is whole, and nothing can add to them.
Recording keep_as_recording(LogFolder& logs, std::vector<RunNote>& notes) {
  const bool in_use = is_in_use(logs);
  Recording recording = recover_run(logs);
  std::ranges::for_each(recording.processes, keep_clock_flow);
  const std::string name = logs.path().filename().string() + ".kt";
  OutputFile(name, OutputFile::Holds::recording).replace([&](const auto& path) { write_kt(recording, path); });
  if (!in_use) logs.take_over();
  notes.push_back({in_use ? NoteKind::recovered_in_part : NoteKind::recovered, {recording.command, name}});
  return recording;
}

}  // namespace

void remove_spent_logs() {
  for (LogFolder& logs : LogFolder::abandoned()) {
    if (!holds_run(logs) && !is_in_use(logs) && !keeps_users_files(logs.path())) logs.take_over();
  }
}

Inputs recover_runs() {
  Inputs inputs;
  std::vector<std::string> failures;
  remove_spent_logs();
  for (LogFolder& logs : LogFolder::abandoned()) {
    if (!holds_run(logs)) continue;
    try {
      Recording recording = keep_as_recording(logs, inputs.notes);
      inputs.recordings.clear();
      inputs.recordings.push_back(std::move(recording));
    } catch (const Error& error) {
      failures.emplace_back(error.what());
    }
  }
  if (inputs.recordings.empty() && !failures.empty()) throw Error(failures.back());
  if (inputs.recordings.empty()) {
    throw Error(fmt::format("give a FILE to report on. {} holds no logs of a killed kerntime to recover",
                            LogFolder::parent().string()));
  }
  for (const std::string& failure : failures) inputs.notes.push_back({NoteKind::file_passed_over, {failure}});
  prepare_python_runs(inputs.recordings.front());
  return inputs;
}

void mention_abandoned_runs() {
  if (!has_abandoned_run()) return;
  print_line(
      fmt::format("{} holds the logs of an earlier kerntime that did not finish. To recover them, run: kerntime report",
                  LogFolder::parent().string()));
}

}  // namespace kerntime
