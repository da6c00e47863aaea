// For programs whose kernels run on the simulator.
#pragma once

#include "../stand_ins/simulator.hpp"
#include "gpu.hpp"

inline constexpr std::size_t kCount = 40'000;

template <class Element = int>
Element* on_device(std::size_t count = kCount) {
  CUdeviceptr address = 0;
  check(cuMemAlloc(&address, count * sizeof(Element)));
  return reinterpret_cast<Element*>(address);
}

inline std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

inline simulator::Body taking(std::uint64_t time) {
  return [=](const simulator::Launch& /*launch*/) { return time; };
}
