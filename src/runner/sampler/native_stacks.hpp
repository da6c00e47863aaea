// Unwinds snapshots of one process's threads.
#pragma once

#include <map>
#include <vector>

#include "runner/sampler/frame_rules.hpp"
#include "runner/sampler/sample_log.hpp"
#include "runner/sampler/thread_snapshots.hpp"

namespace kerntime {

class NativeStacks {
 public:
  NativeStacks(pid_t pid, SampleLog& log) : pid_(pid), log_(log) {}

  // Innermost first. It ends early where the snapshot or a module's tables do.
  std::vector<SeenFrame> of(const ThreadSnapshot& snapshot);

 private:
  struct Mapping {
    std::uint64_t start = 0, file_offset = 0;
    std::string path;
  };

  void read_mappings();
  [[nodiscard]] const Mapping* mapping_at(std::uint64_t address) const;

  pid_t pid_;
  SampleLog& log_;
  std::map<std::uint64_t, Mapping> code_;  // by their ends
  std::size_t stacks_since_reading_ = 0;
  std::map<std::string, FrameRules> modules_;
};

}  // namespace kerntime
