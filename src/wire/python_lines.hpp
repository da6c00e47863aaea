// Finds an instruction in a code object's table of lines.
#pragma once

#include <cstdint>
#include <string_view>

namespace kerntime::wire::python {

struct Location {
  std::int64_t line = 0;    // 0 if the instruction has none
  std::int64_t column = 0;  // where its expression ends, or else the instruction's own number
};

class Bytes {
 public:
  explicit Bytes(std::string_view table) : rest_(table) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }

  unsigned byte() {
    if (rest_.empty()) return 0;
    const auto value = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }

  // Six bits a byte, lowest first. The seventh says that more follow.
  std::int64_t number() {
    std::int64_t value = 0;
    for (unsigned shift = 0; shift < 36; shift += 6) {
      const unsigned next = byte();
      value |= std::int64_t{next & 63U} << shift;
      if ((next & 64U) == 0) break;
    }
    return value;
  }

  std::int64_t signed_number() {
    const std::int64_t value = number();
    return value % 2 == 0 ? value / 2 : -(value / 2);
  }

 private:
  std::string_view rest_;
};

// Pairs of bytes: a length of code in bytes, and how far its line is from the last one.
inline Location locate_in_3_10(std::string_view table, std::int64_t first_line, std::int64_t instruction) {
  constexpr std::int8_t kNoLine = -128;
  std::int64_t line = first_line;
  std::int64_t end = 0;
  for (Bytes bytes(table); !bytes.empty();) {
    end += bytes.byte();
    const auto step = static_cast<std::int8_t>(bytes.byte());
    if (step != kNoLine) line += step;
    if (end > instruction * 2) return {step != kNoLine ? line : 0, instruction};
  }
  return {};
}

// Each entry opens with a byte that holds its form and its length in instructions.
inline Location locate_since_3_11(std::string_view table, std::int64_t first_line, std::int64_t instruction) {
  constexpr unsigned kOneLine = 10, kNoColumns = 13, kLong = 14, kNowhere = 15;
  std::int64_t line = first_line;
  std::int64_t end = 0;
  for (Bytes bytes(table); !bytes.empty();) {
    const unsigned head = bytes.byte();
    const unsigned form = (head >> 3U) & 15U;
    end += (head & 7U) + 1;
    std::int64_t column = instruction;
    if (form < kOneLine) {
      const unsigned columns = bytes.byte();
      column = form * 8 + (columns >> 4U) + (columns & 15U);
    } else if (form < kNoColumns) {
      line += form - kOneLine;
      bytes.byte();
      column = bytes.byte();
    } else if (form != kNowhere) {
      line += bytes.signed_number();
    }
    if (form == kLong) {
      const std::int64_t more_lines = bytes.number();
      bytes.number();
      column = more_lines * 1024 + bytes.number();
    }
    if (end > instruction) return {form != kNowhere ? line : 0, column};
  }
  return {};
}

// `instruction` counts units of two bytes.
inline Location locate(int minor, std::string_view table, std::int64_t first_line, std::int64_t instruction) {
  return (minor == 10 ? locate_in_3_10 : locate_since_3_11)(table, first_line, instruction);
}

}  // namespace kerntime::wire::python
