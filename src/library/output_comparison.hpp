#pragma once

#include "kerntime/kerntime.hpp"
#include "measure/difference.hpp"

namespace kerntime::library {

// Copies to or from the GPU's memory, once all its work has ended.
void download(void* to, const void* from, std::size_t bytes);
void upload(void* to, const void* from, std::size_t bytes);

// Calls A and B on the same contents of the options' outputs, and sets what they leave there against each other.
class OutputComparison {
 public:
  // It saves those contents, so it must come before either is called.
  explicit OutputComparison(const Options& options);

  // Afterwards the outputs are as they were before this call.
  [[nodiscard]] measure::Agreement judge(const std::function<void()>& a, const std::function<void()>& b) const;

 private:
  using Contents = std::vector<std::vector<std::byte>>;  // one for each output
  using Side = void* Output::*;

  [[nodiscard]] Contents read(Side side) const;
  void write(Side side, const Contents& contents) const;
  [[nodiscard]] Contents run(const std::function<void()>& work, Side side, const Contents& start) const;
  [[nodiscard]] measure::Agreement judge_from(const std::function<void()>& a, const std::function<void()>& b,
                                              const Contents& start) const;

  const Options& options_;
  Contents first_;
};

}  // namespace kerntime::library
