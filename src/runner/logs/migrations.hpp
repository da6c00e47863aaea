// The page faults and migrations of managed memory in a process's log.
#pragma once

#include <vector>

#include "runner/logs/call_decoder.hpp"

namespace kerntime {

class MigrationDecoder {
 public:
  explicit MigrationDecoder(Decoding& in) : in_(in) {}

  void add(const wire::Migration& record);

  // Sorts the migrations. CUPTI can lose faults without saying so, which shows in pages that moved for an unrecorded
  // one. That becomes a notice.
  void finish();

 private:
  Decoding& in_;
  std::vector<Time> moves_for_faults_;
};

}  // namespace kerntime
