#include "experiments/kernel_profiles.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "runner/device_lines.hpp"
#include "source/redaction.hpp"
#include "wire/binary_file.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

template <class Row>
std::optional<wire::ProfileHeader> read_rows(const std::filesystem::path& path, std::vector<Row>& rows,
                                             KernelProfile& profile) {
  std::ifstream file(path, std::ios::binary);
  wire::ProfileHeader header;
  std::vector<Row> read;
  std::string name;
  if (!get(file, header) || !get(file, read, header.rows) || !get(file, name, header.name_bytes)) return std::nullopt;
  if (profile.code.empty()) read_code({std::istreambuf_iterator<char>(file), {}}, name, profile);
  if (read.empty() || read.size() != profile.code.size()) return std::nullopt;
  rows = std::move(read);
  return header;
}

std::vector<std::string> safe_lines_of(const std::string& file) try {
  if (!std::filesystem::is_regular_file(file)) return {};
  const source::Grammar grammar = file.ends_with(".py") ? source::Grammar::python : source::Grammar::cpp;
  std::istringstream text(source::without_strings(grammar, read_file(file, limits::kTextFile)));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);)
    lines.push_back(line.substr(0, std::min(line.find_last_not_of(" \t\r") + 1, limits::kQuotedLine)));
  return lines;
} catch (const std::exception&) {  // the lines are then given by their numbers alone
  return {};
}

}  // namespace

void read_code(const std::string& cubin, std::string_view name, KernelProfile& profile) {
  profile.code = measure::decode(measure::code_of(cubin, name), profile.facts.card.capability);
  const std::vector<DeviceLine> lines = device_lines(cubin, name);
  for (std::size_t at = 0; at < profile.code.size() && !lines.empty(); ++at) {
    const auto after = std::ranges::upper_bound(lines, at * measure::kInstructionBytes, {}, &DeviceLine::offset);
    profile.lines.push_back(after != lines.begin() ? KernelLine{std::prev(after)->file, std::prev(after)->line}
                                                   : KernelLine());
  }
}

bool read_accesses(const std::filesystem::path& file, KernelProfile& profile) {
  const std::optional<wire::ProfileHeader> header = read_rows(file, profile.accesses, profile);
  if (header) profile.sector_bytes = header->sector_bytes, profile.used_bytes = header->used_bytes;
  return header.has_value();
}

bool read_stalls(const std::filesystem::path& file, KernelProfile& profile) {
  return read_rows(file, profile.stalls, profile).has_value();
}

void add_source(Explanation& explanation) {
  constexpr std::uint32_t kWidestGap = 8;
  std::map<std::string, std::vector<std::string>> files;
  std::vector<KernelLineShare> all;
  for (const KernelLineShare& each : explanation.lines) {
    const auto [entry, added] = files.try_emplace(each.place.file);
    if (added) entry->second = safe_lines_of(each.place.file);
    const bool follows = !added && !entry->second.empty() && each.place.line - all.back().place.line <= kWidestGap;
    for (std::uint32_t line = follows ? all.back().place.line + 1 : each.place.line; line <= each.place.line; ++line) {
      all.push_back({{each.place.file, line}, line == each.place.line ? each.share : 0});
      if (line <= entry->second.size()) all.back().text = entry->second[line - 1];
    }
  }
  explanation.lines = std::move(all);
}

}  // namespace kerntime
