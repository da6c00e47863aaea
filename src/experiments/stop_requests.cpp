#include "experiments/stop_requests.hpp"

#include <atomic>

namespace kerntime {
namespace {

constinit std::atomic<bool> stop_was_asked{false};

}  // namespace

StopRequests::StopRequests() {
  struct sigaction noting {};
  noting.sa_handler = [](int /*number*/) { stop_was_asked = true; };
  noting.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (std::size_t at = 0; at < kSignals.size(); ++at) {
    sigaction(kSignals[at], nullptr, &previous_[at]);
    const bool under_nohup = kSignals[at] == SIGHUP && previous_[at].sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(kSignals[at], &noting, nullptr);
  }
}

StopRequests::~StopRequests() {
  for (std::size_t at = 0; at < kSignals.size(); ++at) sigaction(kSignals[at], &previous_[at], nullptr);
}

bool StopRequests::any() { return stop_was_asked; }

}  // namespace kerntime
