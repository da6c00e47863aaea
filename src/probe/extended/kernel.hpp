// System calls made directly. They reach no hook, leave errno alone, and are no cancellation points.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <type_traits>

#include "probe/processor.hpp"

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
template <class... Values>
long call_kernel(long number, Values... values) {
  return processor::call_kernel_with(number, {as_word(values)...});
}

}  // namespace kerntime::probe
