#include "experiments/rerunner.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "base/text.hpp"
#include "experiments/stop_requests.hpp"
#include "experiments/supervisor.hpp"
#include "wire/log.hpp"

namespace kerntime {
namespace {

constexpr std::string_view kRerunWarning =
    "running the program again. Its files stay as the first run left them, but other effects, such as network calls, "
    "repeat.";

std::optional<RerunObstacle> unseen_program(const RecordedRun& run) {
  if (!run.recording.observed) return RerunObstacle{"kerntime could not enter it"};
  for (const std::string& program : run.unseen_programs) {
    if (file_name(program).starts_with("ldconfig")) continue;  // Python and Triton ask it where libraries are
    return RerunObstacle{fmt::format("it ran {}, which kerntime cannot enter and keep from your files", program)};
  }
  return std::nullopt;
}

}  // namespace

std::string ended_otherwise(const Ending& rerun, int first_status) {
  return fmt::format("{}, so it may depend on timing or on something that its first run changed",
                     rerun.timed_out ? "a rerun did not finish in time"
                                     : fmt::format("a rerun ended with status {} and the first run with {}",
                                                   rerun.status, first_status));
}

Rerunner::Rerunner(std::vector<std::string> command, InputReplay& input, Announce announce)
    : command_(std::move(command)), input_(input), announce_(std::move(announce)) {}

RecordedRun Rerunner::first_run(RecordOptions options) {
  const Journal journal;
  const NamedFiles named(command_);
  options.extended_probe = true;
  options.launch = [&, launch = options.launch](const std::vector<std::string>& command, ChildOptions child) {
    child.variables[wire::kJournalVariable] = journal.folder();
    const InputReplay::Feed input(input_);
    child.input = input.descriptor();
    return launch(command, child);
  };
  RecordedRun run = record(command_, options);
  interrupted_ = run.interrupted;
  if (run.recording.signal != 0 || run.interrupted) give_up("its first run was cut short");
  if (!obstacle_) obstacle_ = inherited_.obstacle(command_);
  if (!obstacle_) obstacle_ = unseen_program(run);
  if (!obstacle_) obstacle_ = find_rerun_obstacle(journal, named);
  if (!input_.is_kept()) give_up("there is no room in TMPDIR for a copy of its standard input");
  return run;
}

void Rerunner::give_up(std::string why) {
  if (!obstacle_) obstacle_ = {std::move(why)};
}

bool Rerunner::is_interrupted() const { return interrupted_ || StopRequests::any(); }

std::string Rerunner::why_not_rerun() const {
  return obstacle_ ? "the program cannot be rerun, because " + obstacle_->why : "the reruns were interrupted";
}

std::optional<Ending> Rerunner::rerun(ChildOptions options, const Inspect& inspect) {
  const StopRequests noted;
  if (!may_rerun()) return std::nullopt;
  if (announce_) std::exchange(announce_, {})(kRerunWarning);

  const Journal journal;
  options.variables[wire::kJournalVariable] = journal.folder();
  options.variables[wire::kRerunVariable] = "1";
  // A replay learns some things by calls that fail, and a search tries shapes that the driver refuses.
  if (std::getenv("CUDA_LOG_FILE") != nullptr) options.variables["CUDA_LOG_FILE"] = "/dev/null";
  const Descriptor input = input_.for_rerun();
  const Descriptor nowhere("/dev/null", O_WRONLY);
  options.input = input.number();
  options.error = nowhere.number();
  if (options.output < 0) options.output = nowhere.number();
  Supervisor supervisor(command_, options, inherited_.for_rerun(), [&] {
    journal.undo();
    remove_all(journal.folder());
  });
  const Ending ending = supervisor.wait([&] { return is_interrupted(); });

  if (!journal.is_complete()) give_up("kerntime could not keep track of the files that a rerun used");
  journal.for_each([&](const FileEvent& event) {
    if (event.act == wire::FileAct::refuse)
      give_up(fmt::format("a rerun could not be kept from {}, and was ended first", short_path(event.path)));
  });
  if (inspect && may_rerun()) inspect(journal);
  journal.undo();
  return may_rerun() ? std::optional(ending) : std::nullopt;
}

std::optional<RecordedRun> Rerunner::record_again(Time time_limit, Variables variables, const TakeFiles& take) {
  if (!may_rerun()) return std::nullopt;
  RecordOptions options{.time_limit = time_limit};
  options.extended_probe = true;
  options.launch = [&](const std::vector<std::string>& /*command*/, ChildOptions child) {
    child.variables.merge(variables);
    const Ending ending = rerun(child).value_or(Ending());
    if (take) take(child.variables.at(wire::kLogDirVariable));
    return ending;
  };
  RecordedRun run = record(command_, options);
  return may_rerun() ? std::optional(std::move(run)) : std::nullopt;
}

}  // namespace kerntime
