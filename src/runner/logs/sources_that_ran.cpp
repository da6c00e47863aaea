#include "runner/logs/sources_that_ran.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <fstream>
#include <sstream>

#include "base/text.hpp"
#include "runner/logs/log_folder.hpp"
#include "wire/sources.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

struct FileDates {
  std::int64_t made = 0, changed = 0;  // 0 if unknown
};

std::optional<FileDates> dates_of(const fs::path& path) {
  struct statx status {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME | STATX_CTIME, &status) != 0) return std::nullopt;
  const auto date = [](statx_timestamp time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  return FileDates{(status.stx_mask & STATX_BTIME) != 0 ? date(status.stx_btime) : 0, date(status.stx_ctime)};
}

// A program may write code and then run it. It does so in a cache, among temporary files, or in a folder that it makes.
bool looks_generated(const fs::path& file, std::int64_t program_start) {
  const std::optional<FileDates> folder = dates_of(file.parent_path());
  std::error_code ignored;
  return !folder || folder->made > program_start || contains(file.native(), "/.cache/") ||
         equivalent(file.parent_path(), LogFolder::parent(), ignored);
}

}  // namespace

void SourcesThatRan::read(wire::Tag tag, const LogReader& log) {
  if (tag == wire::ProgramStart::kTag) started_ = log.as<wire::ProgramStart>().time;
  if (tag == wire::SourceFile::kTag) {
    const auto& record = log.as<wire::SourceFile>();
    const auto [entry, added] =
        copies_.try_emplace(std::string(log.text<wire::SourceFile>()),
                            Copy{{}, record.bytes, static_cast<bool>(record.changed_since_start)});
    last_ = added ? &entry->second : nullptr;
  }
  if (tag == wire::SourceText::kTag && last_ != nullptr) {
    const std::size_t bytes = log.as<wire::SourceText>().bytes;
    last_->text.append(log.tail<wire::SourceText, char>(bytes).data(), bytes);
  }
}

std::unique_ptr<std::istream> SourcesThatRan::open(const fs::path& file, const Use& use) {
  const auto has_changed = [&] {
    if (!use.is_only_sampled) changed_.insert(file);
    return nullptr;
  };
  if (const auto copy = copies_.find(file); copy != copies_.end() && copy->second.text.size() == copy->second.bytes) {
    if (copy->second.changed_since_start && use.is_judged && !looks_generated(file, started_.value_or(0)))
      return has_changed();
    return std::make_unique<std::istringstream>(copy->second.text);
  }

  std::error_code ignored;
  if (!is_regular_file(file, ignored)) return nullptr;
  // What a program compiles for itself is written after its start, but before the library that holds it.
  std::int64_t read_by = started_.value_or(INT64_MAX);
  for (const fs::path& module : use.compiled_into)
    read_by = std::max(read_by, dates_of(module).value_or(FileDates()).changed);
  const std::int64_t changed = dates_of(file).value_or(FileDates()).changed;
  // A change in the future is one on a file server whose clock is ahead, and tells nothing.
  if (changed > read_by && std::chrono::nanoseconds(changed) <= std::chrono::system_clock::now().time_since_epoch())
    return has_changed();
  return std::make_unique<std::ifstream>(file);
}

}  // namespace kerntime
