#include "runner/proc.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>

#include "base/text.hpp"

namespace kerntime::proc {

std::filesystem::path path_of(pid_t pid, const char* name) {
  return std::filesystem::path("/proc") / std::to_string(pid) / name;
}

std::vector<std::string> fields_of(pid_t pid, const char* name, char separator) {
  std::ifstream file(path_of(pid, name));
  std::vector<std::string> fields;
  for (std::string field; std::getline(file, field, separator);) fields.push_back(field);
  return fields;
}

bool has_mapped(pid_t pid, std::string_view text) {
  return std::ranges::any_of(fields_of(pid, "maps", '\n'), [&](const auto& line) { return contains(line, text); });
}

Status status_of(pid_t pid) {
  constexpr std::size_t kParent = 1, kStarted = 19;  // counted from the state, which follows the name
  const std::vector<std::string> parts = fields_of(pid, "stat", ')');
  std::istringstream text(parts.empty() ? "" : parts.back());
  const std::vector<std::string> fields(std::istream_iterator<std::string>(text), {});
  if (fields.size() <= kStarted) return {};
  const auto number = [&](std::size_t at) { return std::strtoull(fields[at].c_str(), nullptr, 10); };
  return {fields[0][0], static_cast<pid_t>(number(kParent)), number(kStarted)};
}

std::set<pid_t> pids_in(const std::filesystem::path& folder) {
  std::set<pid_t> pids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (std::isdigit(static_cast<unsigned char>(name.front())) != 0)
      pids.insert(static_cast<pid_t>(std::strtol(&name[name.rfind('.') + 1], nullptr, 10)));
  }
  return pids;
}

}  // namespace kerntime::proc
