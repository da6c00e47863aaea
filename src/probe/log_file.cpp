#include "probe/log_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "probe/prefault.hpp"
#include "probe/process.hpp"
#include "probe/system.hpp"
#include "wire/environment.hpp"
#include "wire/window.hpp"

namespace kerntime::probe {
namespace {

constexpr std::size_t kFirstWindow = 32 << 10, kLargestWindow = prefault::kOrderBytes;

constinit std::size_t limit_of_all = 0, space_to_leave = 0;
constinit std::atomic<std::size_t> reserved_by_all{0};

// The program may need the disk too. So a process's logs take at most a quarter of what it would have had, until ample
// is left, which also leaves room for the recording.
bool leaves_enough(int file, std::size_t growth) {
  constexpr std::size_t kAmple = 8'000'000'000;
  struct statvfs disk {};
  if (fstatvfs(file, &disk) != 0 || disk.f_blocks == 0) return true;  // it does not say
  return disk.f_bavail * disk.f_frsize >= growth + std::max(space_to_leave, std::min(3 * reserved_by_all, kAmple));
}

// Takes the disk space now: a store to a mapped page that the disk cannot back would raise SIGBUS.
int reserve(int file, std::size_t start, std::size_t end) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur) return EFBIG;  // or SIGXFSZ would kill
  int error = EINTR;
  while (error == EINTR) error = posix_fallocate(file, static_cast<off_t>(start), static_cast<off_t>(end - start));
  return error;
}

}  // namespace

void LogFile::limit_all(std::size_t bytes) {
  limit_of_all = bytes;
  space_to_leave = static_cast<std::size_t>(wire::number_in(wire::kLeaveFreeVariable));
}

void LogFile::forget_all_in_child() { reserved_by_all = 0; }

std::optional<int> LogFile::map(const Path& path, std::size_t start, std::size_t end, Window& window) {
  const std::size_t growth = end - std::min(end, reserved_);
  if ((reserved_by_all += growth) > limit_of_all && limit_of_all != 0) {
    reserved_by_all -= growth;
    return wire::kLogLimitReached;
  }
  reserved_ += growth;
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return errno;
  int error = leaves_enough(file, growth) ? reserve(file, start, end) : wire::kDiskNearlyFull;
  if (error == 0) {
    void* pages = mmap(nullptr, end - start, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(start));
    if (pages != MAP_FAILED) {
      window = {static_cast<std::byte*>(pages), start, end};
    } else {
      error = errno;
    }
  }
  close(file);
  return error != 0 ? std::optional(error) : std::nullopt;
}

void LogFile::unmap(Window& window) {
  const auto [pages, start, end] = std::exchange(window, {});
  if (pages == nullptr) return;
  prefault::withdraw(pages);
  munmap(pages, end - start);
}

void LogFile::make_room(std::size_t bytes) {
  unmap(earlier_);
  if (!has_room(bytes)) slide(bytes);
}

bool LogFile::grow(std::size_t bytes) {
  if (thread_ != 0 && earlier_.pages == nullptr) earlier_ = std::exchange(window_, {});
  return slide(bytes);
}

bool LogFile::slide(std::size_t bytes) {
  const NoCancel no_cancel;
  unmap(window_);
  Path path;
  if (!log_path(thread_, path)) return false;

  const std::size_t page = page_size();
  window_ = std::exchange(next_, {});
  if (used_ < window_.start || !has_room(bytes)) {
    unmap(window_);
    const std::size_t end = used_ + bytes + std::clamp(used_, std::max(kFirstWindow, page), kLargestWindow);
    if (const auto error = map(path, used_ / page * page, end / page * page, window_)) {
      stop_recording(*error);
      return false;
    }
  }
  prefault::at_once(window_.pages, window_.end - window_.start);

  // A busy thread has its next window made ready meanwhile. A failure counts only once that window is needed.
  const std::size_t start = window_.end - page;
  if (thread_ != 0 && start >= kLargestWindow && !map(path, start, start + kLargestWindow, next_)) {
    prefault::order(next_.pages);
  }
  return true;
}

void LogFile::release() {
  unmap(window_);
  unmap(next_);
  unmap(earlier_);
}

}  // namespace kerntime::probe
