// A run's place in a job, and what a command line says of the job that it starts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kerntime {

// What is known of a recording's place in a job, beyond what it holds.
struct Member {
  std::optional<std::int32_t> rank;  // if the recording is that rank's own, and so is its exit status
  std::optional<std::int32_t> size;
};

struct Launcher {
  std::string name;                   // "mpirun"
  std::optional<std::int32_t> ranks;  // on all hosts
  bool starts_remote_ranks = false;   // it can; torchrun is instead started on each host
  bool may_leave_host = false;        // and this command may make it do so
};

// `command` is as a recording holds it. Reading stops at the first word that may be the program's own.
std::optional<Launcher> launcher_of(std::string_view command);

// A whole number that is not negative, with nothing after it.
std::optional<std::int32_t> count_in(std::string_view text);

}  // namespace kerntime
