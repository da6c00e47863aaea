#include "experiments/journal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <vector>

namespace kerntime {
namespace {

namespace fs = std::filesystem;
using wire::FileAct;

// The file takes its place in one step, even if it is kept on another file system.
void put_back(const FileEvent& event) {
  if (S_ISDIR(event.before.mode)) {
    if (fs::create_directory(event.path))
      fs::permissions(event.path, static_cast<fs::perms>(event.before.mode & 07777));
    return;
  }
  if (!state_of(event.other).exists()) return;
  std::error_code error;
  if (state_of(event.path) != event.before) fs::rename(event.other, event.path, error);
  if (error) {
    const fs::path beside = fs::path(event.path).parent_path() / fs::path(event.other).filename();
    fs::copy(event.other, beside, fs::copy_options::copy_symlinks | fs::copy_options::overwrite_existing);
    if (S_ISREG(event.before.mode)) fs::last_write_time(beside, fs::last_write_time(event.other));
    fs::rename(beside, event.path);
  }
  fs::remove(event.other);
}

// An event is noted before its call is made, which may then have failed.
void move_back(const FileEvent& event) {
  const wire::FileState there = state_of(event.path);
  if (there.inode == event.before.inode || !state_of(event.other).exists()) return;
  if (there.exists()) throw fs::filesystem_error("", event.path, std::make_error_code(std::errc::file_exists));
  fs::rename(event.other, event.path);
}

// A folder that holds something which the rerun did not make is left.
void unmake(const FileEvent& event) {
  std::error_code ignored;
  fs::remove(event.path, ignored);
}

}  // namespace

wire::FileState state_of(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? wire::FileState::of(status) : wire::FileState();
}

std::string short_path(const fs::path& path) {
  std::error_code ignored;
  const fs::path relative = path.lexically_relative(fs::current_path(ignored));
  return relative.empty() || *relative.begin() == ".." ? path : relative;
}

bool keeps_users_files(const fs::path& folder) {
  std::error_code ignored;
  return std::any_of(fs::directory_iterator(folder, ignored), {}, [](const fs::directory_entry& entry) {
    return entry.path().filename().native().starts_with(wire::kKeptPrefix);
  });
}

Journal::Journal() { const Descriptor made(file_, O_WRONLY | O_CREAT); }

bool Journal::is_complete() const { return !state_of(folder_ / wire::kJournalLostMarker).exists(); }

void Journal::for_each(const std::function<void(const FileEvent&)>& visit) const {
  std::ifstream file(file_, std::ios::binary);
  const auto read_path = [&](std::string& path, std::uint32_t bytes) {
    if (bytes > PATH_MAX) return false;
    path.resize(bytes);
    return static_cast<bool>(file.read(path.data(), bytes));
  };
  FileEvent event;
  wire::FileEvent& head = event;
  while (file.read(reinterpret_cast<char*>(&head), sizeof head) && read_path(event.path, head.path_bytes) &&
         read_path(event.other, head.other_bytes)) {
    visit(event);
    event.start += sizeof head + head.path_bytes + head.other_bytes;
  }
}

std::map<std::string, fs::path> Journal::written_files() const {
  std::map<std::string, fs::path> files;
  for_each([&](const FileEvent& event) {
    if (event.act == FileAct::create || event.act == FileAct::write) {
      files[event.path] = event.other.empty() ? event.path : event.other;
    } else if (event.act == FileAct::remove || event.act == FileAct::discard) {
      files.erase(event.path);
    } else if (event.act == FileAct::move) {
      std::map<std::string, fs::path> moved;
      for (auto file = files.lower_bound(event.path); file != files.end() && file->first.starts_with(event.path);) {
        const std::string rest = file->first.substr(event.path.size());
        if (!rest.empty() && !rest.starts_with('/')) {
          ++file;
          continue;
        }
        moved[event.other + rest] = file->second == file->first ? fs::path(event.other + rest) : file->second;
        file = files.erase(file);
      }
      moved.merge(files);
      files = std::move(moved);
    }
  });
  std::erase_if(files, [](const auto& file) { return !S_ISREG(state_of(file.second).mode); });
  return files;
}

void Journal::undo() const {
  std::vector<FileEvent> events;
  for_each([&](const FileEvent& event) {
    if (event.act != FileAct::write) events.push_back(event);
  });
  std::ranges::reverse(events);
  std::set<std::string> discarded;  // whatever has such a name now is someone else's
  for (const FileEvent& event : events) {
    try {
      const bool is_gone = discarded.erase(event.path) != 0;
      if (event.act == FileAct::discard) discarded.insert(event.path);
      if (event.act == FileAct::create && !is_gone) unmake(event);
      if (event.act == FileAct::remove) put_back(event);
      if (event.act == FileAct::move) move_back(event);
      if (event.act == FileAct::move) discarded.erase(event.other);
    } catch (const fs::filesystem_error& error) {
      const fs::path rescued = folder_.parent_path() / ("files-of-" + folder_.filename().string());
      std::error_code ignored;
      fs::rename(folder_, rescued, ignored);
      throw Error(fmt::format("cannot put {} back after a rerun: {}. What the rerun removed is kept in {}",
                              short_path(event.path), error.code().message(), rescued.string()));
    }
    std::error_code ignored;
    fs::resize_file(file_, event.start, ignored);
  }
}

}  // namespace kerntime
