// The user's source files as they were when a process ran them. They may have been edited since.
#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "runner/logs/log_reader.hpp"

namespace kerntime {

class SourcesThatRan {
 public:
  // Takes the process log's current record, if it is one of those in wire/sources.hpp.
  void read(wire::Tag tag, const LogReader& log);

  struct Use {
    std::set<std::filesystem::path> compiled_into;
    bool is_judged = false;        // it reads a clock or waits, so a verdict may depend on its text
    bool is_only_sampled = false;  // so none does, and a change to it leaves nothing unchecked
  };

  // Null if there is no such file, or it has changed.
  std::unique_ptr<std::istream> open(const std::filesystem::path& file, const Use& use);

  // Those that were asked for, and had changed.
  [[nodiscard]] const std::set<std::string>& changed() const { return changed_; }

 private:
  struct Copy {
    std::string text;
    std::size_t bytes = 0;  // the text is shorter if recording stopped
    bool changed_since_start = false;
  };

  std::optional<std::int64_t> started_;  // nanoseconds since 1970
  std::map<std::string, Copy> copies_;
  Copy* last_ = nullptr;
  std::set<std::string> changed_;
};

}  // namespace kerntime
