#include "replay/patching/watcher.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>
#include <utility>

#include "base/names.hpp"
#include "measure/cubin.hpp"
#include "measure/sass.hpp"
#include "replay/launch.hpp"
#include "wire/binary_file.hpp"
#include "wire/environment.hpp"

namespace kerntime::replay {
namespace {

constexpr std::array<Patcher::Patch, 2> kTouchPatches = {
    {{sanitizer::kGlobalAccess, "kerntime_touch"}, {sanitizer::kAsyncCopy, "kerntime_touch_by_copy"}}};

// The runner plans launches that take a small part of this, even patched. One that takes it all waits for the program.
constexpr double kLongestWait = 20 * measure::kSecond;

bool finishes(CUstream stream) {
  for (const double start = measure::now(); measure::now() - start < kLongestWait; std::this_thread::yield()) {
    const CUresult result = KERNTIME_ENTRY(cuStreamQuery)(stream);
    if (result == CUDA_ERROR_NOT_READY) continue;
    sampling::check("a watched kernel", result);
    return true;
  }
  return false;
}

}  // namespace

Watcher::Watcher(const std::string& plan_path)
    : answers_(std::string(wire::variable(wire::kLogDirVariable)) + "/" + wire::kTouchesPrefix) {
  std::ifstream file(plan_path, std::ios::binary);
  for (wire::WatchedLaunch row; file.read(reinterpret_cast<char*>(&row), sizeof row);) plan_.insert(row);
  has_graphs_ = !plan_.empty() && plan_.begin()->kind == wire::kAnyGraph;
  try {
    patcher_.emplace();
  } catch (const Error& error) {
    problem_ = error.what();
  }
}

bool Watcher::is_planned(const probe::Call& call) {
  if (call.op != wire::Op::launch && call.op != wire::Op::launch_graph) return false;
  ++launches_;
  if ((call.flags & wire::flag::kCaptured) != 0) return false;
  std::uint32_t kind = wire::kAnyGraph;
  if (call.op == wire::Op::launch) {
    const auto [entry, added] = signatures_.try_emplace(call.launch.function);
    if (added) entry->second = demangle(mangled_name_of(call.launch.function));
    kind = wire::kind_of_launch(entry->second, call.launch.grid, call.launch.block);
  }
  return plan_.erase({kind, occurrences_[kind]++}) != 0;
}

void Watcher::add_kernel(CUfunction kernel, Code& code) try {
  using measure::Opcode;
  if (!patcher_) return;
  const Patcher::Patched patched = patcher_->patch(kernel, kTouchPatches);
  ++code.kernels;
  const measure::KernelCode calls = measure::read_cubin(*patched.cubin).kernels[patched.name];
  const std::vector instructions =
      measure::decode(measure::code_of(*patched.cubin, patched.name), sampling::current_card().capability);
  code.uses_heap |= calls.uses_heap;
  code.is_seen_whole &= !instructions.empty() && !calls.has_children && !calls.calls_driver;
  for (const measure::Instruction& each : instructions) {
    code.is_seen_whole &= each.opcode != Opcode::unseen_access;
    code.can_signal |= each.is_strong || each.opcode == Opcode::fence || each.opcode == Opcode::global_atomic;
  }
} catch (const Error& error) {
  code.is_seen_whole = false;
  code.problem = error.what();
}

// An executable graph keeps the code that its kernels had when it was made.
void Watcher::add_graph(CUgraph graph, Code& code) {
  std::size_t count = 0;
  if (!CU_SUCCEEDS(cuGraphGetNodes, graph, nullptr, &count) || count == 0) return;
  std::vector<CUgraphNode> nodes(count);
  code.is_seen_whole &= CU_SUCCEEDS(cuGraphGetNodes, graph, nodes.data(), &count);
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_HOST;
    CUDA_KERNEL_NODE_PARAMS kernel{};
    if (CU_SUCCEEDS(cuGraphNodeGetType, node, &type) && type == CU_GRAPH_NODE_TYPE_KERNEL &&
        CU_SUCCEEDS(cuGraphKernelNodeGetParams, node, &kernel)) {
      add_kernel(kernel.func != nullptr ? kernel.func : reinterpret_cast<CUfunction>(kernel.kern), code);
    } else if (type != CU_GRAPH_NODE_TYPE_EMPTY) {
      code.is_seen_whole = false;
    }
  }
}

void Watcher::before(const probe::Call& call) {
  std::unique_lock guard(lock_);
  if (plan_.empty()) return;
  if (call.op == wire::Op::create_graph && has_graphs_ && open_captures_ == 0)
    add_graph(call.graph, instantiated_.emplace());
  if (!is_planned(call)) return;

  Code code{.problem = open_captures_ != 0 ? "a stream capture was open" : problem_};
  if (code.problem.empty()) {
    call.op == wire::Op::launch ? add_kernel(call.launch.function, code) : void(code = graphs_[call.operands.handle]);
  }
  try {
    if (code.kernels != 0) Patcher::give(maps_.try_emplace(sampling::current_context_id()).first->second.address());
  } catch (const Error& error) {
    code = {.problem = error.what()};
  }
  watched_ = std::move(code);
  static_cast<void>(guard.release());  // after() has it from here
}

void Watcher::after(const probe::Call& call) {
  const std::unique_lock guard = watched_ ? std::unique_lock(lock_, std::adopt_lock) : std::unique_lock(lock_);
  open_captures_ += call.captures_opened;
  if (call.op == wire::Op::unload_code || call.op == wire::Op::end_context) signatures_.clear();
  if (call.op == wire::Op::create_graph || call.op == wire::Op::change_graph || call.op == wire::Op::change_node)
    graphs_[call.operands.handle] = std::exchange(instantiated_, {}).value_or(Code());
  if (watched_) finish(call);
}

void Watcher::finish(const probe::Call& call) {
  Code code = std::exchange(watched_, {}).value_or(Code());
  const std::size_t patched_launches = Patcher::give(0);
  TouchMap::Touched touched{.is_whole = false};
  if (call.result != CUDA_SUCCESS) return;
  try {
    if (code.kernels != 0) {
      if (!finishes(reinterpret_cast<CUstream>(call.stream)))
        throw Error("a watched kernel did not finish, so it may wait for the host or for other work");
      touched = maps_.at(sampling::current_context_id()).take();
      touched.is_whole &= code.is_seen_whole && patched_launches >= code.kernels;
    }
  } catch (const Error& error) {
    code.problem = problem_ = error.what();
  }
  answer(code, touched);
  if (plan_.empty() && !has_graphs_ && patcher_) patcher_->unpatch_all();
}

void Watcher::answer(const Code& code, const TouchMap::Touched& touched) const {
  wire::Touches head{.tid = static_cast<std::int32_t>(syscall(SYS_gettid)),
                     .problem_bytes = static_cast<std::uint32_t>(code.problem.size()),
                     .launches_before = launches_ - 1,
                     .is_whole = touched.is_whole,
                     .reaches_host = touched.reaches_host,
                     .can_signal = code.can_signal,
                     .uses_heap = code.uses_heap};
  std::ranges::transform(touched.footprints, head.stripes.begin(), &measure::Footprint::size);
  std::ofstream file(answers_ + std::to_string(getpid()), std::ios::binary | std::ios::app);
  put(file, head);
  file << code.problem;
  for (const measure::Footprint& each : touched.footprints) put(file, each);
}

}  // namespace kerntime::replay
