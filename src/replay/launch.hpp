// One of the program's launches, caught before it reaches the driver, which can be made again in any shape.
#pragma once

#include <string>
#include <vector>

#include "measure/shapes.hpp"
#include "probe/call.hpp"
#include "sampling/gpu.hpp"
#include "wire/replay.hpp"

namespace kerntime::replay {

// The launch cannot be replayed, and memory is as the program left it. The message completes "timed in place: ".
class Declined : public Error {
 public:
  using Error::Error;
};

// Eight bytes of the arguments, which may be an address.
struct ArgumentWord {
  CUdeviceptr value;
  std::string_view type;  // of the whole parameter; empty if the kernel's name does not say
};

// The kernel behind either kind of handle that a launch takes. Empty if the driver does not know it.
std::string mangled_name_of(CUfunction handle);

CUfunction function_behind(CUfunction handle);  // in the current context

measure::LaunchShape shape_of(const probe::KernelLaunch& launch);

class Launch {
 public:
  // Both must outlive it.
  Launch(const probe::Call& call, const std::string& signature);

  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] CUfunction function() const { return function_; }
  [[nodiscard]] CUmodule module() const;
  [[nodiscard]] const measure::LaunchShape& shape() const { return shape_; }
  [[nodiscard]] const std::vector<ArgumentWord>& words() const { return words_; }
  [[nodiscard]] const std::vector<std::vector<std::byte>>& arguments() const { return arguments_; }

  [[nodiscard]] CUresult try_to_run(const measure::LaunchShape& shape) const;
  void run(const measure::LaunchShape& shape) const { sampling::check("the launch", try_to_run(shape)); }

  [[nodiscard]] measure::ShapeLimits limits() const;
  [[nodiscard]] wire::KernelFacts facts() const;  // but for its code and memory

 private:
  void read_arguments(const std::string& signature);
  [[nodiscard]] std::uint32_t attribute(CUfunction_attribute which) const;

  const probe::KernelLaunch& original_;
  CUfunction function_;  // in the current context
  CUstream stream_;
  bool names_stream_;
  measure::LaunchShape shape_;
  std::vector<CUlaunchAttribute> attributes_;
  std::vector<ArgumentWord> words_;
  std::vector<std::vector<std::byte>> arguments_;
};

}  // namespace kerntime::replay
