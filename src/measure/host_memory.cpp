#include "measure/host_memory.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

namespace kerntime::measure {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMostPinned = std::uint64_t{8} << 30U;  // saving more takes seconds for each launch
constexpr std::uint64_t kPartOfAvailable = 4;  // the program and the machine's other users need the rest
constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

// The number after `key`, or the first one if there is no key.
std::optional<std::uint64_t> number_in_file(const fs::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct GroupFiles {
  const char *folder, *limit, *usage, *reclaimable;
};
constexpr GroupFiles kGroupVersion1{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                    "total_inactive_file"};
constexpr GroupFiles kGroupVersion2{"sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"};

// A container or a batch job has a limit of its own, and so may each group above it.
std::uint64_t room_in_group(const fs::path& root, const GroupFiles& files, fs::path group) {
  for (std::uint64_t room = kUnlimited;; group = group.parent_path()) {
    const fs::path folder = root / files.folder / group;
    if (const std::optional<std::uint64_t> limit = number_in_file(folder / files.limit)) {
      std::uint64_t used = number_in_file(folder / files.usage).value_or(0);
      used -= std::min(used, number_in_file(folder / "memory.stat", files.reclaimable).value_or(0));
      room = std::min(room, *limit - std::min(*limit, used));
    }
    if (group.empty()) return room;
  }
}

}  // namespace

std::uint64_t pinning_limit(const fs::path& root) {
  const std::optional<std::uint64_t> kibibytes = number_in_file(root / "proc/meminfo", "MemAvailable:");
  std::uint64_t available = kibibytes ? *kibibytes * 1024 : kUnlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    if (!controllers.empty() && controllers.find("memory") == std::string::npos) continue;
    const GroupFiles& files = controllers.empty() ? kGroupVersion2 : kGroupVersion1;
    available = std::min(available, room_in_group(root, files, fs::path(group).relative_path()));
  }
  return std::min(kMostPinned, available / kPartOfAvailable);
}

}  // namespace kerntime::measure
