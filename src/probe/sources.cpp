#include "probe/sources.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <functional>
#include <utility>

#include "base/limits.hpp"
#include "probe/fixed_map.hpp"
#include "probe/linecache.hpp"
#include "probe/process.hpp"
#include "probe/python.hpp"
#include "wire/installed.hpp"
#include "wire/sources.hpp"

namespace kerntime::probe::sources {
namespace {

constinit std::atomic<std::int64_t> program_start{0};
constinit std::atomic<bool> start_is_logged{false};
constinit std::atomic<bool> any_is_missing{false};

// For each file that has been seen, whether its text is still missing. Guarded by the process log's lock.
constinit FixedMap<bool, 4096> is_missing{};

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

std::uint64_t key_of(const Path& file) { return std::hash<std::string_view>{}(file.view()) | 1U; }

bool is_first_sight(const Path& file) {
  const ProcessLog log;
  if (is_missing.find(key_of(file)) != nullptr) return false;
  is_missing.insert(key_of(file));
  return true;
}

// Returns whether it was missing before.
bool set_missing(const Path& file, bool missing) {
  const ProcessLog log;
  bool* known = is_missing.find(key_of(file));
  return known != nullptr && std::exchange(*known, missing);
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

__attribute__((noinline)) void log_cell(const Path& file, const python::Linecache& cache) {
  auto* text = static_cast<char*>(map_pages(limits::kTextFile));
  if (text == nullptr) return;
  std::size_t size = 0;
  Path line;
  for (std::ptrdiff_t at = 0; cache.line(at) != nullptr && size + sizeof line < limits::kTextFile; ++at) {
    size += python::as_utf8(cache.line(at), line).copy(text + size, sizeof line);
    if (!line.view().ends_with('\n')) text[size++] = '\n';
  }
  log_source(file, std::as_bytes(std::span(text, size)), 0);
  munmap(text, limits::kTextFile);
}

__attribute__((cold, noinline)) void search_linecache() {
  python::Linecache cache;
  if (!cache.is_readable()) return;
  any_is_missing = false;
  for (Path file; cache.next();) {
    python::as_utf8(cache.file(), file);
    if (set_missing(file, false)) log_cell(file, cache);
  }
}

}  // namespace

void log_program_start() {
  if (!start_is_logged.exchange(true)) ProcessLog()->append(wire::ProgramStart{.time = when_program_started()});
}

void keep(const Path& file) {
  // All code that is compiled from a string shares one name.
  if (starts_with_any(file.view(), {"<frozen", "<string>"}) ||
      (is_installed_python(file.view()) && !is_mine(mine(), file.view())) || !is_first_sight(file))
    return;
  const NoCancel no_cancel;
  struct stat status {};
  if (file.view().starts_with('<') || stat(file.c_str(), &status) != 0) {
    set_missing(file, true);
    any_is_missing = true;
    return;
  }
  if (!S_ISREG(status.st_mode)) return;  // to open a pipe would disturb it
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

void keep_cells() {
  if (any_is_missing.load(std::memory_order_relaxed)) search_linecache();
}

void forget_in_child() {
  start_is_logged = false;
  any_is_missing = false;
  is_missing.clear();
}

}  // namespace kerntime::probe::sources
