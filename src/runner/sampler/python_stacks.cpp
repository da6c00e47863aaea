#include "runner/sampler/python_stacks.hpp"

#include "wire/python_lines.hpp"

#include "measure/elf_image.hpp"

namespace kerntime {

using measure::record_at;

namespace py = wire::python;

// A thread of native code has its state only while it calls Python, and another thread may then get that memory.
std::uint64_t PythonStacks::innermost_frame(const wire::Beacon& thread) const {
  constexpr std::size_t kPastThreadId = 256;
  const std::string state = memory_.read(thread.python_thread, kPastThreadId);
  if (state.find(reinterpret_cast<const char*>(&thread.pthread), 0, sizeof thread.pthread) == state.npos) return 0;
  const auto frame = record_at<std::uint64_t>(state, at_.thread_frame);
  return at_.then_frame == py::kNone ? frame : memory_.at(frame + at_.then_frame).value_or(0);
}

std::string PythonStacks::text_at(std::uint64_t address) const {
  const std::string head = memory_.read(address, py::kTextState + 1);
  const py::TextForm form = py::form_of_text(at_, record_at<std::uint8_t>(head, py::kTextState));
  const auto length = record_at<std::uint64_t>(head, py::kSize);
  if (form.width == 0 || length > PATH_MAX) return {};
  Path text;
  return std::string(py::encode({memory_.read(address + form.start, length * form.width), form.width}, text));
}

const PythonStacks::Code* PythonStacks::code_at(std::uint64_t address, std::string_view head) {
  constexpr std::uint64_t kLongestTable = 1 << 20, kMostKept = 100'000;
  const std::array identity = {record_at<std::uint64_t>(head, at_.code_file),
                               record_at<std::uint64_t>(head, at_.code_name),
                               record_at<std::uint64_t>(head, at_.code_lines),
                               std::uint64_t{record_at<std::uint32_t>(head, at_.code_first_line)}};
  if (codes_.size() >= kMostKept) codes_.clear();
  Code& code = codes_[address];
  if (code.identity == identity) return &code;
  const std::string file = text_at(identity[0]);
  const std::string function = text_at(identity[1]);
  const std::uint64_t size = memory_.at(identity[2] + py::kSize).value_or(0);
  if (file.empty() || function.empty() || size > kLongestTable) return nullptr;
  return &(code = {identity, log_.name(file), log_.name(function), memory_.read(identity[2] + py::kBytes, size)});
}

std::vector<SeenFrame> PythonStacks::of(const wire::Beacon& thread) {
  constexpr int kTries = 4;  // or code that makes many short calls would be missed
  std::vector<SeenFrame> stack;
  for (int tries = 0; tries < kTries && stack.empty(); ++tries) stack = read(thread);
  return stack;
}

std::vector<SeenFrame> PythonStacks::read(const wire::Beacon& thread) {
  constexpr std::uint8_t kOwnedByGenerator = 1;
  const int frame_bytes = std::max(at_.frame_instruction, at_.frame_owner) + 8;
  std::vector<SeenFrame> stack;
  std::uint64_t next = innermost_frame(thread);
  for (std::size_t depth = 0; next != 0 && depth < py::kDeepest; ++depth) {
    const std::string frame = memory_.read(next, frame_bytes);
    if (std::ssize(frame) != frame_bytes) return {};
    next = record_at<std::uint64_t>(frame, at_.frame_caller);
    const std::uint8_t owner = at_.frame_owner != py::kNone ? record_at<std::uint8_t>(frame, at_.frame_owner) : 0;
    if (owner == kOwnedByGenerator && next == 0) return {};  // it has yielded, and forgotten its caller
    if (owner >= py::kFirstOwnerInC) continue;
    const std::uint64_t address = record_at<std::uint64_t>(frame, at_.frame_code) & ~py::kTagBits;
    const std::string head = memory_.read(address, at_.code_size);
    if (record_at<std::uint64_t>(head, py::kType) != code_type_) return {};
    const int first_line = record_at<int>(head, at_.code_first_line);
    if (first_line == 0) continue;  // the interpreter's own, round a call of __init__
    const Code* code = code_at(address, head);
    if (code == nullptr) return {};
    const std::int64_t instruction =
        at_.frame_owner == py::kNone
            ? record_at<int>(frame, at_.frame_instruction)
            : static_cast<std::int64_t>(record_at<std::uint64_t>(frame, at_.frame_instruction) - address -
                                        at_.code_instructions) /
                  2;
    const std::int64_t line =
        py::locate(at_.minor, code->lines, first_line, std::max<std::int64_t>(instruction, 0)).line;
    stack.push_back({code->file, code->function, static_cast<std::uint64_t>(line > 0 ? line : first_line)});
  }
  return stack;
}

}  // namespace kerntime
