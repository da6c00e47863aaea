// The program's graphs, kept as lists of steps, so that a kernel in one can be launched by itself on its own input.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "replay/launch.hpp"

namespace kerntime::replay {

// A copy of a graph as it was when it was instantiated. The program may destroy its own.
class GraphSteps {
 public:
  struct Step {
    CUgraphNode node;
    CUgraphNodeType type;
    std::string kernel;  // mangled
    probe::KernelLaunch launch;
    CUlaunchConfig config;
    std::vector<CUlaunchAttribute> attributes;
  };

  // Throws Declined if it has a node that cannot be run by itself.
  explicit GraphSteps(CUgraph graph);

  // In an order in which they may run. Nodes that do no work are left out.
  [[nodiscard]] const std::deque<Step>& steps() const { return steps_; }

  // A kernel's step, as if the program had launched it in place of the graph.
  [[nodiscard]] static probe::Call call_for(const Step& step, const probe::Call& graph_launch);

  // Queues one step.
  static void run(const Step& step, const probe::Call& graph_launch);

 private:
  void add_steps(CUgraph graph);
  void add_step(CUgraphNode node);

  std::unique_ptr<CUgraph_st, decltype(&cuGraphDestroy)> copy_;
  std::deque<Step> steps_;
};

class Graphs {
 public:
  void after(const probe::Call& call);

  // Throws Declined, with the reason, if the executable graph has no usable copy.
  [[nodiscard]] std::shared_ptr<const GraphSteps> steps_of(std::uint64_t handle) const;

 private:
  struct Entry {
    std::shared_ptr<const GraphSteps> steps;
    std::string obstacle;
  };
  std::map<std::uint64_t, Entry> graphs_;
};

}  // namespace kerntime::replay
