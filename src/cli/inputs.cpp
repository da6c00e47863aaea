#include "cli/inputs.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <list>

#include "analysis/notes.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "cli/job_files.hpp"
#include "cli/output_file.hpp"
#include "formats/any_file.hpp"
#include "formats/magic.hpp"
#include "formats/threads.hpp"
#include "resolve/pairing/pairing.hpp"
#include "resolve/python_run.hpp"
#include "runner/logs/excerpts.hpp"
#include "runner/logs/log_folder.hpp"
#include "runner/nsys_export.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

struct Input {
  fs::path name, file;  // they differ for a report that nsys has exported
  fs::path folder;      // if it was found in one
  std::optional<Recording> recording;
  std::string error;
  bool is_other = false;
};

bool may_be_a_trace(const fs::path& file) {
  std::error_code ignored;
  const std::string ending = file.extension();
  if (file.filename().native().starts_with('.') || is_directory(file, ignored)) return false;
  if (is_any_of(ending, {".nsys-rep", ".qdrep"})) return !exists(fs::path(file).replace_extension(".sqlite"), ignored);
  return is_any_of(ending, {".kt", ".json", ".gz", ".zst", ".sqlite", ".sqlite3", ".db", ".trace"});
}

void add_files(const fs::path& name, std::vector<Input>& inputs) {
  std::error_code error;
  if (!is_directory(name, error)) return inputs.push_back({name, name});
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(name, error)) {
    if (may_be_a_trace(entry.path())) files.push_back(entry.path());
  }
  if (error) throw Error(fmt::format("cannot read {}: {}", name.string(), error.message()));
  if (files.empty()) throw Error(fmt::format("{} holds no .kt file, and no other trace", name.string()));
  // So that rank 2 comes before rank 10.
  std::ranges::sort(files, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  for (const fs::path& file : files) inputs.push_back({file, file, name});
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

void read_all(std::vector<Input>& inputs) {
  constexpr std::size_t kMostForOneFile = 6;  // beyond that, threads only wait for their turn
  const std::size_t readers = std::min(usable_cores(), inputs.size());
  const std::size_t threads_each = std::min(usable_cores() / readers, kMostForOneFile);
  std::atomic<std::size_t> next = 0;
  on_threads(readers, [&] {
    for (std::size_t at = next++; at < inputs.size(); at = next++) {
      Input& input = inputs[at];
      try {
        input.recording = read_any(input.file, threads_each);
      } catch (const Error& error) {
        input.error = error.what();
        input.is_other = dynamic_cast<const NotATrace*>(&error) != nullptr;
      }
    }
  });
}

void complete(Recording& imported, const fs::path& name) {
  imported.source->file = name;
  imported.command = name.filename();
  for (Trace& trace : imported.processes) add_python_sources(trace, name.parent_path());
}

// Returns whether that makes any frame the user's that was not when the run was recorded.
bool claim(Recording& recording, const std::string& mine) {
  if (mine.empty()) return false;
  bool is_new = false;
  for (Trace& trace : recording.processes) {
    if (trace.mine == kAnyPackage) trace.mine.clear();
    is_new |= std::ranges::any_of(trace.frames, [&](const Frame& frame) {
      const std::string_view path = trace.text(frame.module ? trace.modules[frame.module].path : frame.file);
      const bool was_users = frame.module ? trace.modules[frame.module].own : is_users_python(path, trace.mine);
      return !was_users && is_mine(mine, path);
    });
    trace.mine += mine;
  }
  return is_new;
}

bool starts_as_trace(const fs::path& file) {
  constexpr std::size_t kMostBeforeEvents = 4U << 20U;  // PyTorch writes some kilobytes for each GPU
  std::string start(kMostBeforeEvents, '\0');
  std::ifstream stream(file, std::ios::binary);
  start.resize(static_cast<std::size_t>(stream.read(start.data(), std::ssize(start)).gcount()));
  if (starts_with_any(start, {magic::kSqlite, magic::kGzip, magic::kZstd})) return true;
  std::erase_if(start, [](char each) { return contains(" \t\r\n\xEF\xBB\xBF", {&each, 1}); });
  return start.starts_with(R"([{")") || (start.starts_with('{') && contains(start, R"("traceEvents":)"));
}

}  // namespace

bool names_recording(const std::string& argument) {
  std::error_code error;
  const fs::path name = argument;
  const fs::file_status status = fs::status(name, error);
  if (is_directory(status)) {
    return std::any_of(fs::directory_iterator(name, error), {},
                       [](const fs::directory_entry& entry) { return may_be_a_trace(entry.path()); });
  }
  if (is_regular_file(status) && starts_as_trace(name)) return true;
  if (strcasecmp(name.extension().c_str(), ".json") == 0) return false;
  if (is_fifo(status)) return true;
  // A missing or damaged one is still meant as a recording, and its reader says what is wrong.
  const bool may_run =
      exists(status) ? access(name.c_str(), X_OK) == 0 : argument.find_first_of(" \t\n<>|;&$") != kNowhere;
  return !may_run && (may_be_a_trace(name) || is_any_of(name.extension().native(), {".nsys-rep", ".qdrep"}));
}

Inputs read_inputs(const std::vector<std::string>& names, const std::vector<std::string>& outputs,
                   const std::string& mine) {
  std::vector<Input> inputs;
  for (const std::string& name : names) add_files(name, inputs);
  std::list<LogFolder> exports;
  for (Input& input : inputs) {
    if (is_nsys_report(input.name)) input.file = export_nsys_report(input.name, exports.emplace_back().path());
  }
  read_all(inputs);

  Inputs read;
  for (Input& input : inputs) {
    const auto is_read_beside = [&](const Input& other) { return other.recording && other.folder == input.folder; };
    if (input.recording) {
      refuse_to_overwrite(outputs, {input.name});
      const bool is_new = claim(*input.recording, mine);
      if (input.recording->source) {
        complete(*input.recording, input.name);
      } else if (is_new) {
        read.notes.push_back({NoteKind::mine_afterwards});
      }
      // This kerntime may follow a clock further than the one that made the recording.
      for (Trace& trace : input.recording->processes) {
        if (input.recording->recorder != KERNTIME_VERSION && reload_sources(trace)) keep_clock_flow(trace);
      }
      prepare_python_runs(*input.recording);
      if (inputs.size() > 1 || !input.folder.empty()) read.members.push_back(member_of(input.name, *input.recording));
      read.recordings.push_back(std::move(*input.recording));
    } else if (input.is_other && !input.folder.empty() && std::ranges::any_of(inputs, is_read_beside)) {
      read.notes.push_back({NoteKind::file_passed_over, {input.error}});
    } else {
      throw Error(input.error);
    }
  }
  return read;
}

}  // namespace kerntime
