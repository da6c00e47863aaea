// Graphs of kernels, which run in the order in which they were added. Each node depends on the one before.
#include <cstring>
#include <list>
#include <utility>

#include "simulator.hpp"

struct CUgraphNode_st {
  CUDA_KERNEL_NODE_PARAMS kernel;
  std::vector<std::vector<std::byte>> values;
  std::vector<void*> pointers;
};
struct CUgraph_st {
  std::vector<CUgraphNode> nodes;
};

namespace {
CUgraph captured = nullptr;
}  // namespace

bool simulator::capture(const CUDA_KERNEL_NODE_PARAMS& kernel) {
  CUgraphNode node = nullptr;
  return captured != nullptr && cuGraphAddKernelNode(&node, captured, nullptr, 0, &kernel) == CUDA_SUCCESS;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h names them in another style

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  static auto& all = *new std::list<CUgraph_st>;
  *graph = &all.emplace_back();
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream /*stream*/, CUstreamCaptureMode /*mode*/) { return cuGraphCreate(&captured, 0); }
CUresult cuStreamEndCapture(CUstream /*stream*/, CUgraph* graph) {
  return *graph = std::exchange(captured, nullptr), CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph* copy, CUgraph graph) {
  cuGraphCreate(copy, 0);
  **copy = *graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) { return graph->nodes.clear(), CUDA_SUCCESS; }

CUresult cuGraphAddKernelNode(CUgraphNode* added, CUgraph graph, const CUgraphNode* /*after*/, std::size_t /*count*/,
                              const CUDA_KERNEL_NODE_PARAMS* kernel) {
  static auto& all = *new std::list<CUgraphNode_st>;
  CUgraphNode_st& node = all.emplace_back(CUgraphNode_st{*kernel});
  std::size_t offset = 0;
  std::size_t bytes = 0;
  for (std::size_t i = 0; cuFuncGetParamInfo(kernel->func, i, &offset, &bytes) == CUDA_SUCCESS; ++i) {
    node.pointers.push_back(node.values.emplace_back(bytes).data());
    std::memcpy(node.pointers.back(), kernel->kernelParams[i], bytes);
  }
  node.kernel.kernelParams = node.pointers.data();
  graph->nodes.push_back(*added = &node);
  return CUDA_SUCCESS;
}

// Last first, since the driver promises no order.
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  if (nodes != nullptr) std::copy(graph->nodes.rbegin(), graph->nodes.rend(), nodes);
  return *count = graph->nodes.size(), CUDA_SUCCESS;
}

extern "C" CUresult get_edges(CUgraph, CUgraphNode*, CUgraphNode*, void*, std::size_t*) asm("cuGraphGetEdges_v2");
CUresult get_edges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, void* /*kinds*/, std::size_t* count) {
  *count = graph->nodes.size() - 1;
  for (std::size_t i = 0; from != nullptr && i < *count; ++i) from[i] = graph->nodes[i], to[i] = graph->nodes[i + 1];
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode /*node*/, CUgraphNodeType* type) {
  return *type = CU_GRAPH_NODE_TYPE_KERNEL, CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* kernel) {
  return *kernel = node->kernel, CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode /*node*/, CUkernelNodeAttrID /*id*/, CUkernelNodeAttrValue* value) {
  return *value = {}, CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  return cuGraphClone(reinterpret_cast<CUgraph*>(executable), graph);
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec /*executable*/, CUgraphNode /*node*/,
                                        const CUDA_KERNEL_NODE_PARAMS* /*kernel*/) {
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  std::pair parameters(executable, stream);
  return simulator::call("cuGraphLaunch", &parameters, [&](std::uint32_t correlation) {
    if (parameters.first == nullptr) return CUDA_ERROR_INVALID_VALUE;
    for (CUgraphNode node : reinterpret_cast<CUgraph>(parameters.first)->nodes) {
      const CUDA_KERNEL_NODE_PARAMS& kernel = node->kernel;
      simulator::run(kernel.func,
                     {{kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ},
                      {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ},
                      kernel.kernelParams},
                     correlation);
    }
    return CUDA_SUCCESS;
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
