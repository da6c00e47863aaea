#include "probe/python.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "probe/linecache.hpp"
#include "probe/modules.hpp"
#include "probe/process.hpp"
#include "probe/system.hpp"
#include "wire/installed.hpp"
#include "wire/python_lines.hpp"

namespace kerntime::probe::python {

constinit std::uintptr_t detail::code_start = 0, detail::code_bytes = 0;

namespace {

using namespace wire::python;  // NOLINT(google-build-using-namespace)

struct Interpreter {
  Layout layout;
  std::uint64_t (*key_of_stack)(std::uint64_t native);  // the instance for this layout
  const void* code_type;
  const std::byte* (*thread_state)();
  int (*holds_gil)();
  int (*is_finalizing)();
};
constinit Interpreter interpreter{};
constexpr const Layout& kAt = interpreter.layout;
constinit std::array<char, 64> unknown{};

template <class Value = const std::byte*>
Value field(const void* object, int offset) {
  Value value;
  std::memcpy(&value, static_cast<const std::byte*>(object) + offset, sizeof value);
  return value;
}

// A release before the first candidate may still move its fields, and a free-threaded build has larger objects.
const Layout* layout_for(std::string_view version) {
  const std::string_view number = version.substr(0, version.find(' '));
  int minor = 0;
  if (!number.starts_with("3.") || number.find_first_of("ab") != number.npos) return nullptr;
  std::from_chars(number.begin() + 2, number.end(), minor);
  const Layout* layout = layout_of(minor);
  return layout != nullptr && field<std::int64_t>(interpreter.code_type, kTypeSize) == layout->code_size ? layout
                                                                                                         : nullptr;
}

std::string_view bytes_of(const std::byte* bytes) {
  return {reinterpret_cast<const char*>(bytes + kBytes), field<std::size_t>(bytes, kSize)};
}

Text text_of(const std::byte* text) {
  const auto [start, width] = form_of_text(kAt, field<std::uint8_t>(text, kTextState));
  if (width == 0) return {"?", 1};
  return {{reinterpret_cast<const char*>(text + start), field<std::size_t>(text, kSize) * width}, width};
}

std::uint64_t mix(std::uint64_t state, std::uint64_t value) {
  const auto product = static_cast<unsigned __int128>(state ^ value ^ 0xE7037ED1A0B428DBULL) * 0x9E3779B97F4A7C15ULL;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

std::uint64_t mix(std::uint64_t state, std::string_view bytes) {
  return mix(state, std::hash<std::string_view>{}(bytes));
}

__attribute__((noinline)) std::uint64_t identity_by_content(const std::byte* code) {
  constexpr std::size_t kLongest = 256;
  const std::string_view lines = bytes_of(field(code, kAt.code_lines));
  std::uint64_t state = mix(as_number(code), lines.size() << 32U | field<std::uint32_t>(code, kAt.code_first_line));
  state = mix(mix(state, text_of(field(code, kAt.code_file)).bytes), text_of(field(code, kAt.code_name)).bytes);
  return mix(state, lines.substr(0, kLongest));
}

const std::byte* innermost_frame(const Layout& at) {
  // An interpreter that is shutting down frees the frames of its daemon threads.
  const std::byte* thread = interpreter.is_finalizing() == 0 ? interpreter.thread_state() : nullptr;
  const std::byte* frame = thread != nullptr ? field(thread, at.thread_frame) : nullptr;
  return frame != nullptr && at.then_frame != kNone ? field(frame, at.then_frame) : frame;
}

// Moves `frame` past those that the interpreter adds: where C calls Python, and one with no line round a call of
// __init__. Gives the code of the frame that it stops at, or null at the end of the stack.
const std::byte* settle(const Layout& at, const std::byte*& frame) {
  for (; frame != nullptr; frame = field(frame, at.frame_caller)) {
    if (at.frame_owner != kNone && field<std::uint8_t>(frame, at.frame_owner) >= kFirstOwnerInC) [[unlikely]]
      continue;
    const auto* code = reinterpret_cast<const std::byte*>(field<std::uintptr_t>(frame, at.frame_code) & ~kTagBits);
    if (code == nullptr || field<const void*>(code, kType) != interpreter.code_type) [[unlikely]]
      break;
    if (field<int>(code, at.code_first_line) != 0) [[likely]]
      return code;
  }
  return nullptr;
}

// One number for a frame's function and instruction, not yet mixed. From 3.11 on, the instruction is an address.
std::uint64_t place_of(const Layout& at, const std::byte* frame, const std::byte* code) {
  const std::uint64_t instruction = at.frame_owner == kNone ? field<std::uint32_t>(frame, at.frame_instruction)
                                                            : field<std::uint64_t>(frame, at.frame_instruction);
  const std::uint64_t version = at.code_version != kNone ? field<std::uint32_t>(code, at.code_version) : 0;
  if (version != 0) [[likely]]
    return instruction + version * 0xD6E8FEB86659FD93ULL;
  return instruction + identity_by_content(code);
}

// This runs for every CUDA call, so each layout has an instance whose offsets are constants.
template <std::size_t kIndex>
__attribute__((hot, flatten)) std::uint64_t key_of_stack(std::uint64_t native) {
  constexpr Layout kLayout = kLayouts[kIndex];
  const std::byte* frame = innermost_frame(kLayout);
  std::uint64_t key = mix(0, native);
  std::size_t depth = 0;
  for (; depth < kDeepest; ++depth, frame = field(frame, kLayout.frame_caller)) {
    const std::byte* code = settle(kLayout, frame);
    if (code == nullptr) break;
    key = mix(key, place_of(kLayout, frame, code));
  }
  return depth != 0 ? key | 1U : 0;
}

template <std::size_t... kIndices>
auto instance_for(const Layout* layout, std::index_sequence<kIndices...> /*all*/) {
  return std::array{&key_of_stack<kIndices>...}[layout - kLayouts.data()];
}

// timeit reads the clock on its caller's behalf, in code that it compiles under one of these names.
__attribute__((cold, noinline)) bool may_time(const Frame& frame) {
  Path text;
  const std::string_view file = frame.file(text);
  if (file.ends_with("timeit-src>") || file == "<magic-timeit>") return true;
  return !file.starts_with("<frozen") && (!is_installed_python(file) || is_mine(mine(), file));
}

bool is_users(const Frame& frame) {
  static constinit std::array<std::atomic<std::uint64_t>, 1024> known{};  // a key, with the answer in its lowest bit
  const std::uint64_t key = frame.key();
  auto& entry = known[(key >> 1U) % known.size()];
  std::uint64_t cached = entry.load(std::memory_order_relaxed);
  if ((cached | 1U) != key) entry.store(cached = may_time(frame) ? key : key - 1, std::memory_order_relaxed);
  return cached == key;
}

}  // namespace

void find_interpreter() {
  const char* (*get_version)() = nullptr;
  if (!find(get_version, "Py_GetVersion")) return;
  if (owner_of(reinterpret_cast<void*>(get_version)) == wire::Owner::program) return;  // its frames pass for the user's
  const std::string_view version = get_version();
  const bool complete =
      find(interpreter.code_type, "PyCode_Type") && find(interpreter.thread_state, "PyGILState_GetThisThreadState") &&
      find(interpreter.holds_gil, "PyGILState_Check") &&
      (find(interpreter.is_finalizing, "Py_IsFinalizing") || find(interpreter.is_finalizing, "_Py_IsFinalizing"));
  const Layout* layout = complete ? layout_for(version) : nullptr;
  if (layout == nullptr) {
    version.substr(0, std::min(version.find(" ("), version.find(" |"))).copy(unknown.data(), unknown.size() - 1);
    return;
  }
  interpreter.layout = *layout;
  find_linecache_readers();
  interpreter.key_of_stack = instance_for(layout, std::make_index_sequence<kLayouts.size()>{});
  const auto [start, end] = extent_of_module(as_number(interpreter.thread_state));
  detail::code_start = start;
  detail::code_bytes = end - start;
}

std::string_view unknown_version() { return unknown.data(); }

int minor_version() { return is_known() ? kAt.minor : 0; }

const void* code_type() { return interpreter.code_type; }

const void* thread_state() { return is_known() ? interpreter.thread_state() : nullptr; }

const void* type_of(const void* object) { return object != nullptr ? field(object, kType) : nullptr; }

std::ptrdiff_t size_of(const void* object) { return field<std::ptrdiff_t>(object, kSize); }

std::string_view as_utf8(const void* text, Path& out) {
  return encode(text_of(static_cast<const std::byte*>(text)), out);
}

Frame::Frame(const std::byte* frame) : frame_(frame), code_(settle(kAt, frame_)) {
  if (code_ == nullptr) return;
  const std::int64_t instruction = kAt.frame_owner == kNone
                                       ? field<int>(frame_, kAt.frame_instruction)
                                       : (field(frame_, kAt.frame_instruction) - (code_ + kAt.code_instructions)) / 2;
  instruction_ = std::max<std::int64_t>(instruction, 0);  // it has not begun
}

Frame Frame::innermost() { return Frame(is_known() ? innermost_frame(kAt) : nullptr); }

Frame Frame::caller() const { return Frame(field(frame_, kAt.frame_caller)); }

std::uint64_t Frame::key() const { return mix(0, place_of(kAt, frame_, code_)) | 1U; }

std::string_view Frame::file(Path& text) const { return as_utf8(field(code_, kAt.code_file), text); }

std::string_view Frame::function(Path& text) const { return as_utf8(field(code_, kAt.code_name), text); }

Frame::Position Frame::position() const {
  const int first_line = field<int>(code_, kAt.code_first_line);
  const Location at = wire::python::locate(kAt.minor, bytes_of(field(code_, kAt.code_lines)), first_line, instruction_);
  const auto line = static_cast<std::uint32_t>(at.line > 0 ? at.line : first_line);
  const std::uint64_t place = std::uint64_t{line} << 32U | static_cast<std::uint32_t>(at.column);
  return {line, mix(place, text_of(field(code_, kAt.code_file)).bytes) % (1ULL << wire::kModuleShift)};
}

const std::byte* Frame::instruction() const {
  const std::byte* first =
      kAt.minor == 10 ? field(code_, kAt.code_instructions) + kBytes : code_ + kAt.code_instructions;
  return first + instruction_ * 2;
}

unsigned Frame::operand() const { return std::to_integer<unsigned>(instruction()[1]); }

bool Frame::enters_a_lock() const {
  constexpr std::byte kBeforeWith{53};
  return (kAt.minor == 11 || kAt.minor == 12) && *instruction() == kBeforeWith;
}

std::uint64_t stack_key(std::uint64_t native) { return interpreter.key_of_stack(native); }

UsersLine users_line() {
  UsersLine line;
  walk([&](const Frame& frame) {
    line.depth += is_users(frame) ? 1 : 0;
    if (line.depth != 0) line.key = mix(line.key, frame.key());
  });
  return line;
}

// The interpreter's own reads are for waiting: for the GIL, which it then does not hold, or with a time limit, which
// is an argument. A clock function takes none, but for the time zone of a date.
wire::Owner reader_of(bool reads_date) {
  const Frame frame = Frame::innermost();
  if (!frame || interpreter.holds_gil() == 0 || frame.enters_a_lock()) return wire::Owner::cuda;
  if (frame.operand() != 0 && !reads_date) return wire::Owner::library;
  return is_users(frame) ? wire::Owner::program : wire::Owner::library;
}

}  // namespace kerntime::probe::python
