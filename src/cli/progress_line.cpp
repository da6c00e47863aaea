#include "cli/progress_line.hpp"

#include <fmt/format.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>

namespace kerntime {

class ProgressLine::Step::Ticker {
 public:
  Ticker(Clock::duration& spent, std::string activity, bool on_terminal)
      : spent_(spent), before_(spent), activity_(std::move(activity)), on_terminal_(on_terminal) {}
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  ~Ticker() {
    thread_.request_stop();
    thread_.join();
    spent_ += Clock::now() - start_;
  }

  void reach(std::size_t percent) { percent_ = percent; }

 private:
  void tick(const std::stop_token& stop) {
    using namespace std::chrono_literals;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);  // signals are the main thread's, and a closed pipe ends nothing
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    bool shown = false;
    for (Clock::duration pause = std::max<Clock::duration>(2s - before_, 100ms);
         !stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); }); pause = on_terminal_ ? 1s : 30s) {
      show();
      shown = true;
    }
    if (shown && on_terminal_) std::fputs("\r\x1b[K", stderr);
  }

  void show() const {
    const auto seconds = std::chrono::round<std::chrono::seconds>(before_ + (Clock::now() - start_)).count();
    const std::size_t percent = percent_;
    const std::string line = fmt::format("kerntime: {}{} ({} s so far)", activity_,
                                         percent != 0 ? fmt::format(", {}% done", percent) : "", seconds);
    std::fputs((on_terminal_ ? "\r\x1b[K" + line : line + "\n").c_str(), stderr);
  }

  Clock::duration& spent_;
  Clock::duration before_;
  Clock::time_point start_ = Clock::now();
  std::string activity_;
  bool on_terminal_;
  std::atomic<std::size_t> percent_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { tick(stop); }};
};

ProgressLine::Step::Step() = default;
ProgressLine::Step::Step(Step&& other) noexcept = default;
ProgressLine::Step& ProgressLine::Step::operator=(Step&& other) noexcept = default;
ProgressLine::Step::~Step() = default;

void ProgressLine::Step::reach(std::size_t done, std::size_t all) const {
  if (ticker_ && done < all) ticker_->reach(done * 100 / all);
}

ProgressLine::Step ProgressLine::step(std::string activity, bool on_terminal) {
  Step step;
  try {
    step.ticker_ = std::make_unique<Step::Ticker>(spent_, std::move(activity), on_terminal);
  } catch (const std::system_error&) {
    return {};  // with no thread to be had, the work goes on unannounced
  }
  return step;
}

}  // namespace kerntime
