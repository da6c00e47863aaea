#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <tuple>

#include "wire/samples.hpp"

namespace kerntime {

// As in wire::SampledFrame.
struct SeenFrame {
  std::uint32_t file = 0, function = 0;
  std::uint64_t place = 0;
};

// Writes one process's samples, with each name and each stack once.
class SampleLog {
 public:
  explicit SampleLog(const std::filesystem::path& path);

  std::uint32_t name(const std::string& text);
  void add(wire::Sample sample, std::span<const SeenFrame> innermost_first);
  void refused(const std::string& what);  // only the first is kept

 private:
  template <class Record>
  void write(Record record, std::string_view text = {});

  std::ofstream file_;
  std::map<std::string, std::uint32_t> names_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, std::uint64_t>, std::uint32_t> frames_;
  bool is_refused_ = false;
};

}  // namespace kerntime
