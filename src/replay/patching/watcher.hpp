// Follows the plan of wire/watch.hpp through one process. A planned launch runs patched, and is waited for.
#pragma once

#include <optional>
#include <unordered_map>

#include "probe/call.hpp"
#include "replay/patching/patcher.hpp"
#include "replay/patching/touch_map.hpp"

namespace kerntime::replay {

class Watcher {
 public:
  explicit Watcher(const std::string& plan_path);

  void before(const probe::Call& call);
  void after(const probe::Call& call);

 private:
  // What the code of a kernel, or of a graph's kernels, shows.
  struct Code {
    std::size_t kernels = 0;
    bool is_seen_whole = true, can_signal = false, uses_heap = false;
    std::string problem;
  };

  [[nodiscard]] bool is_planned(const probe::Call& call);
  void add_kernel(CUfunction kernel, Code& code);
  void add_graph(CUgraph graph, Code& code);
  void finish(const probe::Call& call);
  void answer(const Code& code, const TouchMap::Touched& touched) const;

  std::string answers_;                 // the path, but for the pid
  std::set<wire::WatchedLaunch> plan_;  // what is still to come
  bool has_graphs_ = false;
  std::optional<Patcher> patcher_;
  std::string problem_;  // why nothing more can be watched

  std::mutex lock_;  // held through a watched launch
  std::unordered_map<CUfunction, std::string> signatures_;
  std::unordered_map<std::uint32_t, std::uint32_t> occurrences_;
  std::map<std::uint64_t, Code> graphs_;
  std::map<unsigned long long, TouchMap> maps_;  // by context
  int open_captures_ = 0;

  static inline thread_local std::optional<Code> watched_, instantiated_;  // in the call that this thread is making
  static inline thread_local std::uint64_t launches_ = 0;
};

}  // namespace kerntime::replay
