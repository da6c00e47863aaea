#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

#include "base/error.hpp"
#include "wire/log.hpp"

namespace kerntime {

class DamagedLog : public Error {
 public:
  using Error::Error;
};

// Steps through one of the probe's logs. The program could have scribbled on it, so it is not trusted: the log ends
// at the first record that does not fit.
class LogReader {
 public:
  explicit LogReader(const std::filesystem::path& path);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;
  ~LogReader();

  // Moves to the next record and gives its tag, or Tag::end.
  wire::Tag next();

  // These throw DamagedLog if the current record is too short.
  template <class Record>
  [[nodiscard]] const Record& as() const {
    return *reinterpret_cast<const Record*>(after(0, sizeof(Record)).data());
  }
  template <class Record, class Element>
  [[nodiscard]] std::span<const Element> tail(std::size_t at_least = 0) const {
    const std::span<const std::byte> bytes = after(sizeof(Record), at_least * sizeof(Element));
    return {reinterpret_cast<const Element*>(bytes.data()), bytes.size() / sizeof(Element)};
  }
  template <class Record>
  [[nodiscard]] std::string_view text() const {
    const std::span<const char> letters = tail<Record, char>();
    const std::string_view padded(letters.data(), letters.size());
    return padded.substr(0, padded.find('\0'));
  }

  // The current record, header and all.
  [[nodiscard]] std::string_view bytes() const { return {reinterpret_cast<const char*>(data_ + at_), length_}; }
  [[nodiscard]] std::size_t file_size() const { return size_; }

 private:
  [[nodiscard]] std::span<const std::byte> after(std::size_t skipped, std::size_t needed) const;

  std::byte* data_ = nullptr;
  std::size_t size_ = 0, at_ = 0, length_ = 0, released_ = 0;
};

}  // namespace kerntime
