#include "replay/graphs.hpp"

#include <unordered_map>

namespace kerntime::replay {
namespace {

constexpr const char* kHasOtherNodes =
    "its graph has a condition, an allocation or host code, which cannot be repeated";
constexpr const char* kChanged = "its graph was changed after it was instantiated";

std::vector<CUgraphNode> nodes_in_order(CUgraph graph) {
  // Older headers lack this form, and without its last array the driver refuses a graph with an early start.
  using GetEdges = CUresult (*)(CUgraph, CUgraphNode*, CUgraphNode*, std::uint64_t*, std::size_t*);
  static const auto get_edges = reinterpret_cast<GetEdges>(sampling::driver_entry("cuGraphGetEdges_v2"));
  std::size_t count = 0;
  CU(cuGraphGetNodes, graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count != 0) CU(cuGraphGetNodes, graph, nodes.data(), &count);
  sampling::check("cuGraphGetEdges", get_edges(graph, nullptr, nullptr, nullptr, &count));
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<std::uint64_t> kinds(count);
  if (count != 0) sampling::check("cuGraphGetEdges", get_edges(graph, from.data(), to.data(), kinds.data(), &count));

  std::unordered_map<CUgraphNode, std::size_t> waits_for;
  std::unordered_map<CUgraphNode, std::vector<CUgraphNode>> followers;
  for (std::size_t i = 0; i < count; ++i) ++waits_for[to[i]], followers[from[i]].push_back(to[i]);
  std::erase_if(nodes, [&](CUgraphNode node) { return waits_for.contains(node); });
  for (std::size_t done = 0; done < nodes.size(); ++done) {
    for (CUgraphNode next : followers[nodes[done]]) {
      if (--waits_for[next] == 0) nodes.push_back(next);
    }
  }
  return nodes;
}

void read_kernel(GraphSteps::Step& step) {
  CUDA_KERNEL_NODE_PARAMS node{};
  CU(cuGraphKernelNodeGetParams, step.node, &node);
  for (const CUlaunchAttributeID id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
    CUlaunchAttribute attribute{.id = id};
    if (CU_SUCCEEDS(cuGraphKernelNodeGetAttribute, step.node, id, &attribute.value) &&
        (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ? attribute.value.cooperative != 0
                                               : attribute.value.clusterDim.x != 0)) {
      step.attributes.push_back(attribute);
    }
  }
  step.config = {.attrs = step.attributes.data(), .numAttrs = static_cast<unsigned>(step.attributes.size())};
  step.launch = {node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern),
                 {node.gridDimX, node.gridDimY, node.gridDimZ},
                 {node.blockDimX, node.blockDimY, node.blockDimZ},
                 node.sharedMemBytes,
                 node.kernelParams,
                 node.extra,
                 &step.config};
  step.kernel = mangled_name_of(step.launch.function);
}

void run_memset(CUgraphNode node, CUstream stream) {
  CUDA_MEMSET_NODE_PARAMS set{};
  CU(cuGraphMemsetNodeGetParams, node, &set);
  const std::size_t pitch = set.height > 1 ? set.pitch : set.width * set.elementSize;
  if (set.elementSize == 1) CU(cuMemsetD2D8Async, set.dst, pitch, set.value, set.width, set.height, stream);
  if (set.elementSize == 2) CU(cuMemsetD2D16Async, set.dst, pitch, set.value, set.width, set.height, stream);
  if (set.elementSize == 4) CU(cuMemsetD2D32Async, set.dst, pitch, set.value, set.width, set.height, stream);
}

void run_copy(CUgraphNode node, CUstream stream) {
  CUDA_MEMCPY3D copy{};
  CU(cuGraphMemcpyNodeGetParams, node, &copy);
  unsigned type = 0;
  const CUdeviceptr to =
      copy.dstMemoryType == CU_MEMORYTYPE_HOST ? reinterpret_cast<CUdeviceptr>(copy.dstHost) : copy.dstDevice;
  if (copy.dstMemoryType == CU_MEMORYTYPE_ARRAY ||
      !CU_SUCCEEDS(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, to) ||
      type != CU_MEMORYTYPE_DEVICE) {
    throw Declined("its graph first copies to the host or to an array, which cannot be undone");
  }
  CU(cuMemcpy3DAsync, &copy, stream);
}

}  // namespace

GraphSteps::GraphSteps(CUgraph graph) : copy_(nullptr, KERNTIME_ENTRY(cuGraphDestroy)) {
  CUgraph copy = nullptr;
  if (!CU_SUCCEEDS(cuGraphClone, &copy, graph)) throw Declined(kHasOtherNodes);
  copy_.reset(copy);
  add_steps(copy);
}

void GraphSteps::add_steps(CUgraph graph) {
  for (CUgraphNode node : nodes_in_order(graph)) add_step(node);
}

void GraphSteps::add_step(CUgraphNode node) {
  CUgraphNodeType type{};
  CU(cuGraphNodeGetType, node, &type);
  CUgraph child = nullptr;
  switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return read_kernel(steps_.emplace_back(Step{node, type}));
    case CU_GRAPH_NODE_TYPE_MEMSET:
    case CU_GRAPH_NODE_TYPE_MEMCPY: return steps_.push_back({node, type});
    case CU_GRAPH_NODE_TYPE_GRAPH: CU(cuGraphChildGraphNodeGetGraph, node, &child); return add_steps(child);
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return;  // the GPU is idle before a replay
    default: throw Declined(kHasOtherNodes);
  }
}

probe::Call GraphSteps::call_for(const Step& step, const probe::Call& graph_launch) {
  probe::Call call = graph_launch;
  call.op = wire::Op::launch;
  call.launch = step.launch;
  return call;
}

void GraphSteps::run(const Step& step, const probe::Call& graph_launch) {
  auto* stream = reinterpret_cast<CUstream>(graph_launch.stream);
  if (step.type == CU_GRAPH_NODE_TYPE_MEMSET) return run_memset(step.node, stream);
  if (step.type == CU_GRAPH_NODE_TYPE_MEMCPY) return run_copy(step.node, stream);
  const probe::Call call = call_for(step, graph_launch);
  const Launch launch(call, "");
  launch.run(launch.shape());
}

void Graphs::after(const probe::Call& call) {
  if (call.result != CUDA_SUCCESS) return;
  const std::string_view name = call.name;
  if (call.op == wire::Op::create_graph) {
    try {
      graphs_[call.operands.handle] = {std::make_shared<GraphSteps>(call.graph)};
    } catch (const Error& error) {
      graphs_[call.operands.handle] = {nullptr, error.what()};
    }
  } else if (call.op == wire::Op::change_graph || call.op == wire::Op::change_node) {
    graphs_[call.operands.handle] = {nullptr, kChanged};
  } else if (name == "cuGraphNodeSetEnabled" || (name.starts_with("cuGraphExec") && name.ends_with("SetParams"))) {
    for (auto& [handle, entry] : graphs_) entry = {nullptr, kChanged};  // the probe does not read which one
  }
}

std::shared_ptr<const GraphSteps> Graphs::steps_of(std::uint64_t handle) const {
  const auto found = graphs_.find(handle);
  if (found == graphs_.end()) throw Declined("its graph was made by a route that kerntime cannot see");
  if (!found->second.steps) throw Declined(found->second.obstacle);
  return found->second.steps;
}

}  // namespace kerntime::replay
