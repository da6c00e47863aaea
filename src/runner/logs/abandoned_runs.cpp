#include "runner/logs/abandoned_runs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "runner/logs/background.hpp"
#include "runner/logs/collect.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

constexpr const char* kEndedPrefix = "ended.";  // an empty file, with the exit status and the signal in its name

void read_ending(const LogFolder& logs, Recording& recording) {
  for (const fs::directory_entry& entry : fs::directory_iterator(logs.path())) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kEndedPrefix))
      std::istringstream(name.substr(std::strlen(kEndedPrefix))) >> recording.exit_status >> recording.signal;
  }
}

}  // namespace

void describe_run(const LogFolder& logs, const Recording& recording, Time start) {
  const fs::path path = logs.path() / LogFolder::kDescription;
  std::ofstream(path) << fmt::format("{} {} {}\n{}", recording.recorder, recording.started_at, start.count(),
                                     recording.command);
  std::error_code ignored;
  permissions(path, fs::perms::owner_read | fs::perms::owner_write, ignored);
}

void describe_ending(const LogFolder& logs, const Recording& recording) {
  const std::string name = fmt::format("{}{} {}", kEndedPrefix, recording.exit_status, recording.signal);
  mknod((logs.path() / name).c_str(), S_IFREG | 0600, 0);
}

bool has_abandoned_run() { return std::ranges::any_of(LogFolder::abandoned(), holds_run); }

bool holds_run(const LogFolder& logs) {
  std::error_code ignored;
  return exists(logs.path() / LogFolder::kDescription, ignored);
}

Recording recover_run(const LogFolder& logs) {
  Recording recording{.exit_status = Recording::kUnknownStatus};
  try {
    std::ifstream description(logs.path() / LogFolder::kDescription);
    Time::rep start = 0;
    description >> recording.recorder >> recording.started_at >> start;
    if (!std::getline(description.ignore(), recording.command, '\0')) throw Error("its description is not whole");
    if (recording.recorder != KERNTIME_VERSION)
      throw Error(fmt::format("only kerntime {}, which wrote it, can read it", recording.recorder));
    read_ending(logs, recording);
    collect(logs.path(), Time(start), recording);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot recover {}: {}", logs.path().string(), error.what()));
  }
  return recording;
}

bool is_in_use(const LogFolder& logs) { return !processes_logging_to(logs.path()).empty(); }

}  // namespace kerntime
