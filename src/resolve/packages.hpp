// What the table of packages (wire/packages.hpp) says of one trace: of each frame and kernel, and of the process.
#pragma once

#include <cstdint>
#include <string_view>

#include "trace/trace.hpp"

namespace kerntime {

// Whose terms a fix is given in.
enum class Framework : std::uint8_t { cuda, torch, cupy, jax, numba };

// "item" for an operator's frame, be that at::_ops::item::call or a profiler's aten::item. Empty for any other frame.
std::string_view operator_of(const Trace& trace, const Frame& frame);

// "step" for GradScaler.step.
inline std::string_view without_class(std::string_view function) { return function.substr(function.rfind('.') + 1); }

Framework framework_in(std::uint64_t traits);

class Packages {
 public:
  explicit Packages(const Trace& trace);

  // These take one of wire/packages.hpp's traits, or several for any of them.
  [[nodiscard]] bool has(FrameId frame, std::uint64_t traits) const { return (frames_[frame].traits & traits) != 0; }
  [[nodiscard]] bool has(ModuleId module, std::uint64_t traits) const {
    return module && (modules_[module] & traits) != 0;
  }
  [[nodiscard]] bool has(ShapeId kernel, std::uint64_t traits) const {
    return kernel && (kernels_[kernel] & traits) != 0;
  }
  [[nodiscard]] std::uint64_t traits(FrameId frame) const { return frames_[frame].traits; }
  [[nodiscard]] std::uint64_t traits(ModuleId module) const { return module ? modules_[module] : 0; }

  [[nodiscard]] bool is_users(FrameId frame) const { return frames_[frame].is_users; }
  [[nodiscard]] bool is_stripped(ModuleId module) const { return !module || !has_names_[module]; }

  // The program is wholly installed, so its packages stand in for the user's code. Their clock reads were not recorded.
  [[nodiscard]] bool are_all_mine() const { return are_all_mine_; }

  // The first that the process shows, if Python drives it.
  [[nodiscard]] Framework framework() const { return framework_; }

  [[nodiscard]] bool is_collective(ShapeId kernel) const;
  [[nodiscard]] bool is_plain_product(ShapeId kernel) const;
  [[nodiscard]] bool is_meeting(ShapeId kernel) const;  // a collective that no rank leaves before all have come

  // It has loaded MPI or the like, or is seen to use NCCL, RCCL, gloo or torch.distributed.
  [[nodiscard]] bool communicates() const;
  // That, or it is placed to communicate by means that leave no sign.
  [[nodiscard]] bool may_communicate(bool has_siblings) const;
  // That, or a barrier, a queue, a network card or a disk may pass on what it has waited for, with no call to CUDA.
  [[nodiscard]] bool hands_over() const;
  // It is seen to run a function that reads a clock, or a pair of events, in a way that may leave no call in a trace.
  [[nodiscard]] bool reads_unlogged_clock() const;
  [[nodiscard]] bool reads_events() const;

  struct OfFrame {
    std::uint64_t traits = 0;  // of its function and its file. Those of its module are apart
    bool is_users = false;
  };

  [[nodiscard]] OfFrame look_up(const Trace& trace, const Frame& frame) const;  // of any frame, such as a sample's

 private:
  Table<Module, std::uint64_t> modules_;
  Table<Module, bool> has_names_;
  Table<Frame, OfFrame> frames_;
  Table<Shape, std::uint64_t> kernels_;
  std::uint64_t loaded_ = 0, used_ = 0;
  Framework framework_ = Framework::cuda;
  bool are_all_mine_;
  bool is_in_a_job_;  // it has a rank, or shares CUDA memory or events
};

}  // namespace kerntime
