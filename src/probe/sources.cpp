#include "probe/sources.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <functional>

#include "base/limits.hpp"
#include "probe/fixed_map.hpp"
#include "probe/process.hpp"
#include "wire/installed.hpp"
#include "wire/sources.hpp"

namespace kerntime::probe::sources {
namespace {

constinit std::atomic<std::int64_t> program_start{0};
constinit std::atomic<bool> start_is_logged{false};
constinit FixedMap<bool, 4096> kept_files{};  // guarded by the process log's lock

std::int64_t date_now() {
  timespec time{};
  real_clock_gettime(CLOCK_REALTIME, &time);
  return nanoseconds(time);
}

// Another library's constructor may use CUDA before ours has run.
std::int64_t when_program_started() {
  if (program_start == 0) program_start = date_now();
  return program_start;
}

__attribute__((constructor)) void note_program_start() { when_program_started(); }

bool is_first_sight(const Path& file) {
  const std::uint64_t key = std::hash<std::string_view>{}(file.view()) | 1U;
  const ProcessLog log;
  if (kept_files.find(key) != nullptr) return false;
  kept_files.insert(key);
  return true;
}

void log_source(const Path& file, std::span<const std::byte> text, std::int64_t changed) {
  // A change in the future is one on a file server whose clock is ahead, and tells nothing.
  const bool is_late = changed > when_program_started() && changed <= date_now();
  const ProcessLog log;
  log->append_text(wire::SourceFile{.bytes = static_cast<std::uint32_t>(text.size()), .changed_since_start = is_late},
                   file.view());
  while (!text.empty()) {
    const auto piece = text.first(std::min(text.size(), wire::kLongestText));
    log->append(wire::SourceText{.bytes = static_cast<std::uint32_t>(piece.size())}, piece);
    text = text.subspan(piece.size());
  }
}

}  // namespace

void log_program_start() {
  if (!start_is_logged.exchange(true)) ProcessLog()->append(wire::ProgramStart{.time = when_program_started()});
}

void keep(const Path& file) {
  if (file.view().starts_with('<') || is_installed_python(file.view()) || !is_first_sight(file)) return;
  const NoCancel no_cancel;
  struct stat status {};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;  // to open a pipe would disturb it
  const auto size = static_cast<std::size_t>(status.st_size);
  auto* text = static_cast<std::byte*>(size <= limits::kTextFile ? map_pages(size) : nullptr);
  if (text == nullptr) return;
  if (const int source = open(file.c_str(), O_RDONLY | O_CLOEXEC); source >= 0) {
    if (read(source, text, size) == status.st_size && fstat(source, &status) == 0)
      log_source(file, {text, size}, nanoseconds(status.st_ctim));
    close(source);
  }
  munmap(text, size);
}

void forget_in_child() {
  start_is_logged = false;
  kept_files.clear();
}

}  // namespace kerntime::probe::sources
