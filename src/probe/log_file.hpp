#pragma once

#include <atomic>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "wire/log.hpp"
#include "wire/path.hpp"

namespace kerntime::probe {

// An append-only file, written through a window of shared memory so that a killed program loses nothing.
// It holds no descriptor between windows, because programs close descriptors that they did not open.
// All zero bytes are a valid, unopened process log.
class LogFile {
 public:
  // Recording stops once the process's logs would hold more than this. 0 is no limit.
  static void limit_all(std::size_t bytes);
  static void forget_all_in_child();

  void set_thread(std::uint32_t number) { thread_ = number; }

  // The record in the file, or null once recording has stopped. The first record after make_room() stays mapped until
  // the next make_room() or release(), and any other until the next append.
  template <class Record>
  Record* append(Record record, std::span<const std::byte> tail = {}, std::size_t zeros = 0) {
    const std::size_t words = (sizeof(Record) + tail.size() + zeros + wire::kWord - 1) / wire::kWord;
    if (!has_room(words * wire::kWord) && !grow(words * wire::kWord)) return nullptr;
    auto* stored = reinterpret_cast<Record*>(window_.pages + (used_ - window_.start));
    record.header = {};
    *stored = record;
    copy(reinterpret_cast<std::byte*>(stored + 1), tail);
    std::atomic_ref(stored->header).store({Record::kTag, static_cast<std::uint16_t>(words)}, std::memory_order_release);
    used_ += words * wire::kWord;
    // The driver's next fence would wait for a store that misses the cache.
    __builtin_prefetch(reinterpret_cast<const char*>(stored) + kPrefetchAhead, 1);
    return stored;
  }

  template <class Record>
  void append_text(const Record& record, std::string_view text) {
    append(record, std::as_bytes(std::span(text.substr(0, wire::kLongestText))), 1);
  }

  // The last record, which must be of this type, or null if its window has gone.
  template <class Record>
  [[nodiscard]] Record* last() const {
    const bool is_mapped = used_ >= window_.start + sizeof(Record) && used_ <= window_.end;
    return is_mapped ? reinterpret_cast<Record*>(window_.pages + (used_ - sizeof(Record) - window_.start)) : nullptr;
  }

  // Whether make_room() would have nothing to do.
  [[nodiscard]] bool is_ready_for(std::size_t bytes) const { return has_room(bytes) && earlier_.pages == nullptr; }
  [[nodiscard]] std::size_t size() const { return used_; }

  // Sees that `bytes` more fit in the window. On failure, recording stops.
  __attribute__((cold, noinline)) void make_room(std::size_t bytes);

  // Gives the windows back. A later append maps another.
  void release();

 private:
  struct Window {
    std::byte* pages;
    std::size_t start, end;  // in the file
  };

  [[nodiscard]] bool has_room(std::size_t bytes) const { return used_ + bytes <= window_.end; }
  __attribute__((cold, noinline)) bool grow(std::size_t bytes);
  bool slide(std::size_t bytes);

  // Gives the error that would stop recording, if there is one.
  std::optional<int> map(const Path& path, std::size_t start, std::size_t end, Window& window);
  static void unmap(Window& window);

  // Most tails are a few whole words, which are not worth a call into the C library.
  static void copy(std::byte* to, std::span<const std::byte> from) {
    std::size_t at = 0;
    for (; at + wire::kWord <= from.size(); at += wire::kWord) {
      std::memcpy(to + at, &from[at], wire::kWord);
      asm("");  // or the compiler makes the loop into that call
    }
    if (at < from.size()) std::memcpy(to + at, &from[at], from.size() - at);
  }

  static constexpr std::size_t kPrefetchAhead = 256;

  std::uint32_t thread_;
  std::size_t used_;
  Window window_, next_;
  Window earlier_;  // kept for a call that was open when something else, such as a callback, filled it
  std::size_t reserved_;
};

}  // namespace kerntime::probe
