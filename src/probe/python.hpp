// The calling thread's Python frames, read from CPython's own structures.
//
// This never takes the GIL. A thread's frames change only when that thread runs Python code, and it is here instead.
// They keep their code objects alive, and what is read of those never changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "probe/system.hpp"
#include "wire/log.hpp"
#include "wire/python.hpp"

namespace kerntime::probe::python {

namespace detail {
extern constinit std::uintptr_t code_start, code_bytes;
}  // namespace detail

// Looks for CPython in the process. Call it once, as the probe loads.
void find_interpreter();

// Whether the process has a CPython whose frames can be read.
inline bool is_known() { return detail::code_bytes != 0; }

// The version of a CPython whose frames cannot be read, or nothing.
std::string_view unknown_version();

// What a reader outside the process starts from. The last is the calling thread's.
int minor_version();
const void* code_type();
const void* thread_state();

inline bool is_interpreter(std::uintptr_t code) { return code - detail::code_start < detail::code_bytes; }

// One of the interpreter's functions or variables.
template <class Pointer>
bool find(Pointer& pointer, const char* symbol) {
  pointer = reinterpret_cast<Pointer>(real_dlsym()(RTLD_DEFAULT, symbol));
  if (pointer == nullptr) dlerror();
  return pointer != nullptr;
}

// Of any object, or null for null.
const void* type_of(const void* object);
// Of a tuple or a list.
std::ptrdiff_t size_of(const void* object);
// Of a str. It replaces what `out` held.
std::string_view as_utf8(const void* text, Path& out);

// One running function. It is valid until the thread runs Python code again.
class Frame {
 public:
  Frame() = default;

  // None if the thread runs no Python code.
  static Frame innermost();
  [[nodiscard]] Frame caller() const;
  explicit operator bool() const { return code_ != nullptr; }

  // Equal for one instruction of one function. A freed function's address is soon reused, so its content counts too.
  [[nodiscard]] std::uint64_t key() const;

  // These replace what `text` held, and return it as UTF-8.
  std::string_view file(Path& text) const;
  std::string_view function(Path& text) const;

  struct Position {
    std::uint32_t line;
    std::uint64_t mark;  // the same in every run of the program, and different for two calls on one line
  };
  [[nodiscard]] Position position() const;

  // Of the instruction, which for a call is the number of its arguments.
  [[nodiscard]] unsigned operand() const;

  // At `with lock:`, for which CPython 3.11 and 3.12 read the clock even if the lock is free.
  [[nodiscard]] bool enters_a_lock() const;

 private:
  explicit Frame(const std::byte* frame);
  [[nodiscard]] const std::byte* instruction() const;

  const std::byte* frame_ = nullptr;
  const std::byte* code_ = nullptr;
  std::int64_t instruction_ = 0;
};

using wire::python::kDeepest;

// Calls `visit` on each frame, from the innermost outward.
template <class Visit>
void walk(Visit visit) {
  std::size_t depth = 0;
  for (Frame frame = Frame::innermost(); frame && depth++ < kDeepest; frame = frame.caller()) visit(frame);
}

// Stands for all the thread's frames and for `native`. It is 0 if the thread has no frames. Needs is_known().
std::uint64_t stack_key(std::uint64_t native);

// The user's innermost line with all its callers, and how many of those frames are the user's.
struct UsersLine {
  std::uint64_t key = 0;
  std::size_t depth = 0;
};
UsersLine users_line();

// Who asked, when the interpreter reads a clock. Its reads for its own sake time nothing, like the driver's.
wire::Owner reader_of(bool reads_date);

}  // namespace kerntime::probe::python
