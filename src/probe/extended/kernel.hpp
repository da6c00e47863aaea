// System calls made directly. They reach no hook, leave errno alone, and are no cancellation points.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <type_traits>

namespace kerntime::probe {

using Words = std::array<long, 6>;

template <class Value>
long as_word(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<long>(value);
  } else {
    return static_cast<long>(value);
  }
}

// A failure gives minus its errno.
inline long call_kernel_with(long number, const Words& words) {
  asm volatile("mov 24(%[words]), %%r10\nmov 32(%[words]), %%r8\nmov 40(%[words]), %%r9\nsyscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), [words] "r"(words.data())
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

template <class... Values>
long call_kernel(long number, Values... values) {
  return call_kernel_with(number, {as_word(values)...});
}

}  // namespace kerntime::probe
