#pragma once

#include <map>
#include <set>
#include <span>

#include "resolve/origin.hpp"
#include "resolve/source_lines.hpp"
#include "source/queries.hpp"

namespace kerntime {

class StackWalker {
 public:
  StackWalker(const Trace& trace, const Packages& packages, const SourceLines& source);

  // For the first call with its stack. The others are its thread's last launch, and last launch or copy, if any.
  [[nodiscard]] Origin origin_of(const Call& call, const Call* last_launch, const Call* last_work) const;

 private:
  struct Walk;

  [[nodiscard]] Walk walk(const Call& call) const;
  [[nodiscard]] std::size_t runtime_depth(std::span<const FrameId> stack, std::string& api) const;
  [[nodiscard]] bool is_kernel_stub(FrameId frame, FrameId inner) const;
  [[nodiscard]] std::string_view function(FrameId frame) const { return trace_.text(trace_.frames[frame].function); }
  [[nodiscard]] const source::Line& line_of(FrameId frame) const;
  [[nodiscard]] std::vector<std::string> modules_in(StackId stack) const;
  void name_native(const Call& call, const Walk& walk, Origin& origin) const;
  void name_through_packages(const Call& call, const Call* last_work, const Walk& walk, Origin& origin) const;
  void name_by_line(const Call& call, const Call* last_work, const Walk& walk, Origin& origin) const;
  void name_by_frames(const Call& call, const Walk& walk, Origin& origin) const;

  const Trace& trace_;
  const Packages& packages_;
  const SourceLines& source_;
  std::set<std::string> kernels_;
  mutable std::map<std::pair<TextId, std::uint32_t>, source::Line> lines_;
};

}  // namespace kerntime
