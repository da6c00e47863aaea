// What a command line says of the job that it starts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kerntime {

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
