// Whether a rerun would be given what the first run was, and could be kept from the user's files.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "experiments/journal.hpp"

namespace kerntime {

struct RerunObstacle {
  std::string why;      // a clause: "it removed in.txt"
  std::string used_up;  // an input that is there no more, if that is the reason
};

// The files that a command's words name, as they are before it runs.
class NamedFiles {
 public:
  explicit NamedFiles(const std::vector<std::string>& command);

  [[nodiscard]] const std::map<std::string, wire::FileState>& states() const { return states_; }

 private:
  std::map<std::string, wire::FileState> states_;  // by canonical path
};

// From the journal of a first run. A named file that has changed with no event shows that the journal is not all.
std::optional<RerunObstacle> find_rerun_obstacle(const Journal& journal, const NamedFiles& named);

}  // namespace kerntime
