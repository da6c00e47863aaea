// A thread's Python frames, read from outside while it runs.
//
// A frame that returns during the reading stays in memory, so the stack is one from about that moment. Where memory has
// been reused, some check fails, and there is no stack.
#pragma once

#include <unordered_map>
#include <vector>

#include "runner/sampler/remote_memory.hpp"
#include "runner/sampler/sample_log.hpp"
#include "wire/python.hpp"

namespace kerntime {

class PythonStacks {
 public:
  PythonStacks(RemoteMemory memory, const wire::python::Layout& layout, std::uint64_t code_type, SampleLog& log)
      : memory_(memory), at_(layout), code_type_(code_type), log_(log) {}

  // Innermost first.
  std::vector<SeenFrame> of(const wire::Beacon& thread);

 private:
  struct Code {
    std::array<std::uint64_t, 4> identity{};  // a freed function's address is soon reused
    std::uint32_t file = 0, function = 0;
    std::string lines;
  };

  std::vector<SeenFrame> read(const wire::Beacon& thread);
  [[nodiscard]] std::uint64_t innermost_frame(const wire::Beacon& thread) const;
  [[nodiscard]] std::string text_at(std::uint64_t address) const;
  const Code* code_at(std::uint64_t address, std::string_view head);

  RemoteMemory memory_;
  wire::python::Layout at_;
  std::uint64_t code_type_;
  SampleLog& log_;
  std::unordered_map<std::uint64_t, Code> codes_;
};

}  // namespace kerntime
