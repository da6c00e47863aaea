// Each reference to an earlier part can double a name, so 200 characters can stand for terabytes. __cxa_demangle cannot
// be stopped, but the form of it that takes a callback can: it keeps all its state on the stack.
#include <cxxabi.h>

#include <csetjmp>
#include <cstdlib>
#include <memory>

#include "base/limits.hpp"
#include "base/names.hpp"

// From GCC's libsupc++, where the build could take it from there.
extern "C" __attribute__((weak)) int demangle_in_pieces(const char* name, void (*take)(const char*, std::size_t, void*),
                                                        void* context) asm("__gcclibcxx_demangle_callback");

namespace kerntime {
namespace {

struct Output {
  std::string text;
  std::jmp_buf too_long;
};

void take_piece(const char* piece, std::size_t length, void* context) {
  Output& output = *static_cast<Output*>(context);
  if (output.text.size() + length > limits::kName) std::longjmp(output.too_long, 1);
  output.text.append(piece, length);
}

bool demangle_within_limit(const char* name, Output& output) {
  if (setjmp(output.too_long) != 0) return false;
  return demangle_in_pieces(name, take_piece, &output) == 0;
}

}  // namespace

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  if (demangle_in_pieces != nullptr) {
    Output output{};
    return demangle_within_limit(name.c_str(), output) ? output.text : name;
  }
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text != nullptr ? text.get() : name;
}

}  // namespace kerntime
