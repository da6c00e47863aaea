#pragma once

#include <functional>
#include <istream>
#include <memory>
#include <string>

namespace kerntime {

// Opens what a run printed, which may be far more than should be held in memory.
using Printed = std::function<std::unique_ptr<std::istream>()>;

inline constexpr std::string_view kWordSeparators = " \t\r,;:=()[]";

// Reads the lines that are not empty, one at a time. A very long one is cut after a number of words, so that runs
// whose numbers differ in width stay in step.
class PrintedLines {
 public:
  explicit PrintedLines(const Printed& printed) : stream_(printed ? printed() : nullptr) {}

  // Empty after the last. It lasts until the next call.
  std::string_view next();
  void skip(std::size_t lines);

  static std::size_t count(const Printed& printed);

 private:
  std::unique_ptr<std::istream> stream_;
  std::string line_;
};

}  // namespace kerntime
