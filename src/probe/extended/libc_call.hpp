// A call to the C library that the extended probe has caught. All those functions take and give only integers and
// pointers, so one signature serves them all: a function with fewer arguments ignores the rest.
#pragma once

#include <atomic>
#include <cstddef>

#include "probe/call.hpp"
#include "probe/extended/kernel.hpp"

namespace kerntime::probe {

// The definition that the program would have reached without the probe.
class LibcFunction {
 public:
  using Address = long (*)(long, ...);

  explicit constexpr LibcFunction(const char* name) : name_(name) {}

  // Null if this C library has none.
  Address find();

 private:
  const char* name_;
  std::atomic<Address> address_{nullptr};
};

struct LibcCall {
  Words arguments;
  ReturnSlot caller;
  LibcFunction* function;  // or null, for a system call with this number
  long number = 0;

  // Makes the call, with the arguments as they now are.
  [[nodiscard]] long proceed() const;

  template <class T>
  [[nodiscard]] T* pointer(std::size_t index) const {
    return reinterpret_cast<T*>(arguments[index]);
  }
  [[nodiscard]] int integer(std::size_t index) const { return static_cast<int>(arguments[index]); }
  [[nodiscard]] std::size_t size(std::size_t index) const { return static_cast<std::size_t>(arguments[index]); }
};

using LibcHandler = long (*)(LibcCall& call);

}  // namespace kerntime::probe
