// Follows a plan through one process: it watches for the planned launches, and holds the program at each.
#pragma once

#include <shared_mutex>
#include <unordered_map>

#include "replay/graphs.hpp"
#include "replay/modules.hpp"
#include "replay/patching/patcher.hpp"
#include "replay/program_memory.hpp"
#include "replay/replay.hpp"

namespace kerntime::replay {

class Session {
 public:
  explicit Session(wire::ReplayPlan& plan);

  void before(const probe::Call& call, bool alone);
  void after(const probe::Call& call);

 private:
  struct Name {
    std::string mangled, signature;
  };
  struct Watched {
    std::uint64_t launches = 0;
    std::vector<wire::Target*> targets;
  };

  // Where in the program a launch is met.
  struct Moment {
    bool alone = false;  // it has no other thread
    const probe::Call* graph_launch = nullptr;
    std::vector<const GraphSteps::Step*> earlier_steps;  // of that graph, which make the launch's input
  };

  void before_launch(const probe::Call& call, bool alone);
  void before_graph(const probe::Call& call, bool alone);
  void meet(wire::Target& target, const probe::Call& call, const Name& name, const Moment& moment);
  void serve(wire::Target& target, const Launch& launch, const Modules::Kernel& code, const Moment& moment);
  void hold(wire::Target& target, const Launch& launch, const Modules::Kernel& code, const Moment& moment,
            double deadline);
  ProgramMemory::Variables variables_before(const Moment& moment) const;
  void measure(wire::Target& target, Replay& replay, double start, double deadline);
  void release_memory(std::size_t if_saved_at_least = 0);

  wire::ReplayPlan& plan_;
  Modules modules_;
  std::optional<sampling::GpuRecords> records_;
  std::optional<Patcher> patcher_;  // in place of those

  std::shared_mutex gate_;  // every call that may touch GPU memory shares it, and a replay has it alone
  std::map<unsigned long long, Bench> benches_;  // by context; guarded by the gate

  std::mutex lock_;  // for the rest
  ProgramMemory memory_;
  std::unordered_map<CUfunction, Name> names_;
  std::map<std::pair<std::string, measure::LaunchShape>, Watched> watched_;
  Graphs graphs_;
  std::multimap<std::uint64_t, wire::Target*> in_graphs_;  // by the number of the graph's launch
  std::uint64_t graph_launches_ = 0;
  int open_captures_ = 0;
};

}  // namespace kerntime::replay
