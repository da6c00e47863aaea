#include "probe/graphs.hpp"

#include <cstdlib>
#include <memory>

#include "probe/driver.hpp"
#include "probe/gpu_records.hpp"
#include "probe/kernels.hpp"
#include "probe/system.hpp"

namespace kerntime::probe {
namespace {

// Visits every node, those of child graphs too. Returns false if some could not be read.
template <class Visit>
bool for_each_node(CUgraph graph, Visit& visit) {
  std::size_t count = 0;
  if (!ask(driver().graph_nodes, graph, nullptr, &count)) return false;
  if (count == 0) return true;
  const std::unique_ptr<CUgraphNode, void (*)(void*)> nodes(
      static_cast<CUgraphNode*>(std::calloc(count, sizeof(CUgraphNode))), std::free);
  if (nodes == nullptr || !ask(driver().graph_nodes, graph, nodes.get(), &count)) return false;

  for (CUgraphNode node : std::span(nodes.get(), count)) {
    CUgraphNodeType type{};
    CUgraph child = nullptr;
    if (!ask(driver().node_type, node, &type)) return false;
    if (type != CU_GRAPH_NODE_TYPE_GRAPH) {
      visit(node, type);
    } else if (!ask(driver().child_graph, node, &child) || !for_each_node(child, visit)) {
      return false;
    }
  }
  return true;
}

KernelLaunch launch_in(const CUDA_KERNEL_NODE_PARAMS& node) {
  return {node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern),
          {node.gridDimX, node.gridDimY, node.gridDimZ},
          {node.blockDimX, node.blockDimY, node.blockDimZ},
          node.sharedMemBytes,
          node.kernelParams,
          node.extra};
}

bool stays_on_device(CUgraphNode node, CUgraphNodeType type) {
  CUDA_MEMCPY3D copy{};
  CUDA_KERNEL_NODE_PARAMS kernel{};
  switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return ask(driver().kernel_node, node, &kernel) && !passes_host_pointer(launch_in(kernel));
    case CU_GRAPH_NODE_TYPE_MEMSET:
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return true;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return ask(driver().copy_node, node, &copy) &&
             memory_at(copy.srcMemoryType, copy.srcHost, copy.srcDevice) == wire::Memory::device &&
             memory_at(copy.dstMemoryType, copy.dstHost, copy.dstDevice) == wire::Memory::device;
    default: return false;
  }
}

}  // namespace

std::uint16_t flags_of_graph(CUgraph graph) {
  bool touches = false;
  bool runs = false;
  auto visit = [&](CUgraphNode node, CUgraphNodeType type) {
    touches = touches || !stays_on_device(node, type);
    runs = runs || (type != CU_GRAPH_NODE_TYPE_EMPTY && type != CU_GRAPH_NODE_TYPE_EVENT_RECORD &&
                    type != CU_GRAPH_NODE_TYPE_WAIT_EVENT && type != CU_GRAPH_NODE_TYPE_MEM_ALLOC);
  };
  if (!for_each_node(graph, visit)) return wire::flag::kTouchesHost;
  return (touches ? wire::flag::kTouchesHost : 0) | (runs ? 0 : wire::flag::kEmpty);
}

__attribute__((noinline)) void log_graph_nodes(ThreadLog& log, CUgraph graph) {
  constexpr int kConditional = 13;  // from CUDA 12.3. No call lists the nodes inside one
  const bool lists_kernels = may_record_graphs_whole();
  std::size_t kernels = 0;
  bool is_all_listed = true;
  auto visit = [&](CUgraphNode node, CUgraphNodeType type) {
    is_all_listed = is_all_listed && static_cast<int>(type) != kConditional;
    if (CUDA_KERNEL_NODE_PARAMS kernel{};
        type == CU_GRAPH_NODE_TYPE_KERNEL && ask(driver().kernel_node, node, &kernel)) {
      log_graph_kernel(log, launch_in(kernel), lists_kernels);
      kernels += lists_kernels ? 1 : 0;
    }
    const bool records = type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    if (!records && type != CU_GRAPH_NODE_TYPE_WAIT_EVENT) return;
    CUevent event = nullptr;
    if (ask(records ? driver().recorded_event : driver().awaited_event, node, &event)) {
      log.file().append(wire::GraphEvent{.records = records, .node = as_number(node), .event = as_number(event)});
    }
  };
  is_all_listed = for_each_node(graph, visit) && is_all_listed;
  note_graph(kernels, is_all_listed);
}

}  // namespace kerntime::probe
