#include "runner/logs/unseen.hpp"

#include <set>
#include <sstream>

#include "runner/logs/program_signs.hpp"
#include "wire/children.hpp"
#include "wire/executable.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

struct UnseenRun {
  fs::path program, working_folder;
  std::vector<std::string> arguments;  // without the program's name
  bool passed_probe_on = false;
};

UnseenRun read_unseen(const fs::path& logs, const std::string& id) {
  std::error_code ignored;
  std::istringstream text(read_symlink(logs / (wire::kUnseenPrefix + id), ignored).string());
  std::vector<std::string> fields;
  for (std::string field; std::getline(text, field, wire::kUnseenSeparator);) fields.push_back(field);
  if (fields.empty()) return {};
  fields.resize(std::max<std::size_t>(fields.size(), 3));
  return {.program = (fs::path(fields[1]) / fields[0]).lexically_normal(),
          .working_folder = fields[1],
          .arguments = {fields.begin() + 3, fields.end()},
          .passed_probe_on = exists(logs / (wire::kPassedPrefix + id), ignored)};
}

std::vector<UnseenRun> unseen_runs(const fs::path& logs) {
  std::vector<UnseenRun> runs;
  for (const fs::directory_entry& entry : fs::directory_iterator(logs)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(wire::kUnseenPrefix))
      runs.push_back(read_unseen(logs, name.substr(std::strlen(wire::kUnseenPrefix))));
  }
  return runs;
}

}  // namespace

void note_if_unseen(const fs::path& logs, const fs::path& program, const std::vector<std::string>& command,
                    Variables& variables) {
  Path file;
  if (wire::loader_of(file << program.native()) != wire::Loader::none) return;
  std::vector<const char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), &std::string::c_str);
  variables[wire::kUnseenVariable] = std::to_string(wire::note_unseen(logs.native(), file.view(), arguments.data()));
}

std::vector<std::string> unseen_programs(const fs::path& logs) {
  std::set<std::string> programs;
  for (const UnseenRun& run : unseen_runs(logs)) programs.insert(run.program);
  return {programs.begin(), programs.end()};
}

void add_unseen_gaps(const fs::path& logs, Recording& recording) {
  ProgramSigns signs;
  std::set<std::string> programs;
  for (const UnseenRun& run : unseen_runs(logs)) {
    // A tool such as sudo mostly starts other tools, so there must be a sign that it did more.
    const auto may_hide_a_child = [&] {
      return !run.passed_probe_on && signs.may_start_others(run.program) &&
             (!is_installed_program(run.program) || recording.processes.empty() ||
              signs.names_gpu_program(run.arguments, run.working_folder));
    };
    const bool only_launched = run.passed_probe_on && wire::is_interpreter(run.program.native());
    if ((signs.may_use_gpu(run.program) && !only_launched) || may_hide_a_child()) programs.insert(run.program);
  }
  for (const std::string& program : programs) recording.gaps.push_back({GapKind::unseen_process, program});
}

}  // namespace kerntime
