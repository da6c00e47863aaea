#include "cli/recording_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "base/error.hpp"
#include "cli/job_files.hpp"
#include "formats/kt.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

Recording part_of(const Recording& whole, std::optional<std::int32_t> rank) {
  Recording part{whole.command, whole.recorder, whole.started_at, whole.exit_status,
                 whole.signal,  whole.observed, whole.stopped,    whole.gaps};
  std::ranges::copy_if(whole.processes, std::back_inserter(part.processes),
                       [&](const Trace& trace) { return trace.rank == rank; });
  return part;
}

}  // namespace

RecordingOutput::RecordingOutput(const std::string& name, const Member& own) : own_(own) {
  if (name.empty()) return;
  std::error_code error;
  std::error_code ignored;
  if (name.ends_with('/')) fs::create_directories(name, error);
  if (fs::is_directory(name, ignored)) {  // even after an error, since another rank may have made it
    folder_ = name;
    OutputFile::check_folder(folder_);
  } else if (error) {
    throw Error(fmt::format("cannot write {}: {}", name, error.message()));
  } else {
    file_.emplace(name, OutputFile::Holds::recording);
  }
}

void RecordingOutput::save(const Recording& recording) const {
  if (file_) file_->replace([&](const fs::path& path) { write_kt(recording, path); });
  if (folder_.empty()) return;
  std::set<std::optional<std::int32_t>> ranks;
  for (const Trace& trace : recording.processes) ranks.insert(trace.rank);
  if (ranks.empty()) return add(recording, own_);
  // If it ran a launcher of its own, this kerntime's place is in another job than theirs.
  if (ranks.size() == 1) return add(recording, *ranks.begin() == own_.rank ? own_ : Member{*ranks.begin()});
  for (const std::optional<std::int32_t>& rank : ranks) add(part_of(recording, rank), {rank});
}

void RecordingOutput::add(const Recording& recording, const Member& member) const {
  OutputFile::add_to_folder(folder_ / (recording_stem(member) + ".kt"),
                            [&](const fs::path& path) { write_kt(recording, path); });
}

}  // namespace kerntime
