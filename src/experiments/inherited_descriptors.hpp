// The descriptors beyond the standard three that kerntime was given, and that a program therefore gets too.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "experiments/repeatability.hpp"
#include "runner/descriptor.hpp"

namespace kerntime {

bool is_standard_stream(const wire::FileState& file);
bool is_inherited(const wire::FileState& file);  // the standard streams too

class InheritedDescriptors {
 public:
  // Looks at them before the first run, and after it.
  InheritedDescriptors();
  [[nodiscard]] std::optional<RerunObstacle> obstacle(const std::vector<std::string>& command) const;

  // What a rerun gets in their place, by number: a file from where the first run began, and otherwise /dev/null.
  [[nodiscard]] std::map<int, Descriptor> for_rerun() const;

 private:
  // Of a pipe or a socket.
  struct Supply {
    int waiting_bytes = 0;
    bool has_ended = false;
    bool operator==(const Supply&) const = default;
  };
  static Supply supply_of(int number);

  struct Given {
    int number;
    bool reads;
    wire::FileState state;
    off_t position;
    Supply supply;
  };

  std::vector<Given> given_;
};

}  // namespace kerntime
