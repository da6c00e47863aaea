// A sign of life on stderr, for work of unknown length.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

namespace kerntime {

// Says nothing until its steps have taken two seconds together. A terminal then gets one line, which is kept up to date
// and wiped as the step ends. Anything else gets a line for each long step, and another every half minute.
class ProgressLine {
 public:
  using Clock = std::chrono::steady_clock;

  // Lasts as long as the work. Nothing else should print meanwhile, and it must not outlive its ProgressLine.
  class Step {
   public:
    Step();  // shows nothing
    Step(Step&& other) noexcept;
    Step& operator=(Step&& other) noexcept;
    ~Step();

    void reach(std::size_t done, std::size_t all) const;

   private:
    friend ProgressLine;
    class Ticker;
    std::unique_ptr<Ticker> ticker_;
  };

  [[nodiscard]] Step step(std::string activity, bool on_terminal);

 private:
  Clock::duration spent_{};  // by the steps that have ended
};

}  // namespace kerntime
