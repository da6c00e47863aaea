// The one model of what recording adds to the host's time, beyond the slow paths that the probe times itself.
#pragma once

#include <vector>

#include "analysis/order/timeline.hpp"
#include "resolve/program.hpp"

namespace kerntime {

class RecorderCost {
 public:
  struct Launch {
    Time whole{}, recording{};
  };

  RecorderCost(const Program& program, const Timeline& timeline);

  // How long a recorded launch took the host at that point of the run, and how much of that was recording. A host's
  // speed changes by a third from one moment to the next, and recording slows down more than launching does.
  [[nodiscard]] Launch typical_launch(CallId near) const { return stretches_[stretch_of(near)].launch; }

  // The probe's part of the time between this call and the one before, in which it logs one and finds the stack of the
  // other. The rest is the program's, even in a loop that only launches.
  [[nodiscard]] Time before(CallId call) const;

  // Recording's part of a launch, and of the time in which a framework prepared it.
  [[nodiscard]] Time in_launching(CallId launch) const;

 private:
  struct Stretch {
    CallId last;
    Launch launch;
  };

  [[nodiscard]] std::size_t stretch_of(CallId call) const;
  void find_stretches(const Timeline& timeline);
  void measure_recording();

  const Program& program_;
  bool is_probe_;
  std::vector<Stretch> stretches_;  // in order, and at least one
};

}  // namespace kerntime
