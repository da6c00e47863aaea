// The runner's side of wire/journal.hpp.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "runner/logs/log_folder.hpp"
#include "wire/journal.hpp"

namespace kerntime {

struct FileEvent : wire::FileEvent {
  std::string path, other;
  std::uintmax_t start = 0;  // in the journal
};

// Of the name itself, if it is a link.
wire::FileState state_of(const std::filesystem::path& path);

// A path as the user would write it: from the working folder, if it is in there.
std::string short_path(const std::filesystem::path& path);

// Whether the folder is that of a rerun which was never undone, and holds files that it took from the user.
bool keeps_users_files(const std::filesystem::path& folder);

// The journal of one run.
class Journal {
 public:
  Journal();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] bool is_complete() const;
  void for_each(const std::function<void(const FileEvent&)>& visit) const;

  // The rest is for a rerun that has ended.

  // The files that it wrote, by the program's name for each, and where their contents are.
  [[nodiscard]] std::map<std::string, std::filesystem::path> written_files() const;

  // Undoes what it did. Each step is struck out once it is undone, so another process can finish the job.
  // Throws an Error, which says where the user's files are kept, if a step fails.
  void undo() const;

 private:
  LogFolder owner_;
  std::filesystem::path folder_ = canonical(owner_.path()), file_ = folder_ / wire::kJournalFile;
};

}  // namespace kerntime
