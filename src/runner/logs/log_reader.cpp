#include "runner/logs/log_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "base/error.hpp"

namespace kerntime {

LogReader::LogReader(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status {};
  int error = file < 0 || fstat(file, &status) != 0 ? errno : 0;
  if (error == 0 && status.st_size > 0) {
    void* mapped = mmap(nullptr, static_cast<std::size_t>(status.st_size), PROT_READ, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
      error = errno;
    } else {
      data_ = static_cast<std::byte*>(mapped);
      size_ = static_cast<std::size_t>(status.st_size);
    }
  }
  if (file >= 0) close(file);
  if (error != 0 && error != ENOENT)
    throw Error(fmt::format("cannot read {}: {}", path.string(), std::strerror(error)));
}

LogReader::~LogReader() {
  if (data_ != nullptr) munmap(data_, size_);
}

wire::Tag LogReader::next() {
  // What has been read is let go, so that a long log never sits in memory beside its trace.
  constexpr std::size_t kStep = 8 << 20;
  if (at_ - released_ >= 2 * kStep) {
    madvise(data_ + released_, kStep, MADV_DONTNEED);
    released_ += kStep;
  }

  at_ += length_;
  length_ = 0;
  if (at_ + wire::kWord > size_) return wire::Tag::end;
  const auto header = *reinterpret_cast<const wire::Header*>(data_ + at_);
  const std::size_t length = header.words * wire::kWord;
  std::atomic_thread_fence(std::memory_order_acquire);  // the program may still be writing, each header last
  if (header.tag == wire::Tag::end || length == 0 || at_ + length > size_) return wire::Tag::end;
  length_ = length;
  return header.tag;
}

std::span<const std::byte> LogReader::after(std::size_t skipped, std::size_t needed) const {
  if (skipped + needed > length_) throw DamagedLog("the program overwrote kerntime's log; it may have a stray pointer");
  return {data_ + at_ + skipped, length_ - skipped};
}

}  // namespace kerntime
