// A process between kerntime and a rerun. It has a session of its own and adopts the rerun's orphans, so it can end
// every process that the rerun started, and it outlives a kerntime that is killed, so it can still clean up.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runner/child.hpp"
#include "runner/descriptor.hpp"

namespace kerntime {

class Supervisor {
 public:
  // Starts the command. `descriptors` replace those with their numbers. The supervisor calls `clean_up` last of all,
  // when this object is destroyed or kerntime has died.
  Supervisor(const std::vector<std::string>& command, const ChildOptions& options,
             const std::map<int, Descriptor>& descriptors, const std::function<void()>& clean_up);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // Returns once the command and all that it started have ended. They are killed at the time limit, or as soon as
  // `is_interrupted` holds.
  Ending wait(const std::function<bool()>& is_interrupted);

 private:
  const ChildOptions& options_;
  Descriptor line_;  // a socket. A byte from us stops the command, and its wait status comes back
  pid_t process_ = -1;
};

}  // namespace kerntime
