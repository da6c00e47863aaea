// For programs whose kernels run on the simulator.
#pragma once

#include <utility>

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

// Its kernels run in this order, each with 8 blocks and the one argument.
inline CUgraphExec graph_of(const std::vector<std::pair<const char*, simulator::Body>>& kernels, void* argument) {
  CUgraph graph = nullptr;
  check(cuGraphCreate(&graph, 0));
  void* parameters = static_cast<void*>(&argument);
  for (const auto& [name, body] : kernels) {
    const CUDA_KERNEL_NODE_PARAMS kernel{
        simulator::define(name, {sizeof argument}, body), 8, 1, 1, 64, 1, 1, 0, &parameters};
    CUgraphNode node = nullptr;
    check(cuGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  }
  CUgraphExec executable = nullptr;
  check(cuGraphInstantiateWithFlags(&executable, graph, 0));
  check(cuGraphDestroy(graph));
  return executable;
}
