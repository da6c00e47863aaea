#pragma once

#include <array>
#include <csignal>

namespace kerntime {

// While one lives, Ctrl-C and its kin are only noted, so that what has been measured is still reported. A rerun is out
// of the terminal's reach, and is ours to end. A second such signal ends kerntime at once.
class StopRequests {
 public:
  StopRequests();
  StopRequests(const StopRequests&) = delete;
  StopRequests& operator=(const StopRequests&) = delete;
  ~StopRequests();

  // Whether one has ever come.
  static bool any();

 private:
  static constexpr std::array kSignals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

}  // namespace kerntime
