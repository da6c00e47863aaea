// Several processes of one program make the same mistakes.
#pragma once

#include <map>

#include "analysis/results.hpp"
#include "resolve/program.hpp"

namespace kerntime {

bool same_line(const Place& a, const Place& b);

// Ranks run side by side, so a job loses as much time as its worst rank. Only processes on one track add up.
using Track = std::int64_t;

// A rank is a track, and so is a process that communicates with no rank known. All the rest share one.
Track track_of(const Program& program, std::size_t process);

class JobTime {
 public:
  void add(Track track, std::optional<Time> time);
  [[nodiscard]] std::optional<Time> total() const;

 private:
  std::map<Track, Time> by_track_;
};

// One finding for each mistake, in the words of the process in which it costs most.
std::vector<Finding> merge_findings(std::vector<Finding> findings, const std::vector<Track>& tracks);

// All ranks run the same line, so a wait can go only if none of them needs it.
void keep_waits_that_a_rank_needs(Results& results);

}  // namespace kerntime
