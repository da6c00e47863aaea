#include "experiments/printed_lines.hpp"

#include <array>

namespace kerntime {

std::string_view PrintedLines::next() {
  constexpr std::size_t kMostWords = 1000, kMostBytes = 64 << 10;
  static constexpr auto kSeparates = [] {
    std::array<bool, 256> table{};
    for (const char separator : kWordSeparators) table[static_cast<unsigned char>(separator)] = true;
    return table;
  }();
  line_.clear();
  if (!stream_) return {};
  std::streambuf& source = *stream_->rdbuf();
  std::size_t words = 0;
  bool in_word = false;
  for (int byte = 0; words < kMostWords && line_.size() < kMostBytes && (byte = source.sbumpc()) >= 0;) {
    if (byte == '\n' && !line_.empty()) break;
    if (byte == '\n') continue;
    line_ += static_cast<char>(byte);
    const bool separates = kSeparates[static_cast<std::size_t>(byte)];
    words += in_word && separates ? 1 : 0;
    in_word = !separates;
  }
  return line_;
}

void PrintedLines::skip(std::size_t lines) {
  while (lines-- > 0) next();
}

std::size_t PrintedLines::count(const Printed& printed) {
  std::size_t lines = 0;
  for (PrintedLines reader(printed); !reader.next().empty();) ++lines;
  return lines;
}

}  // namespace kerntime
