#pragma once

#include <mutex>

#include "wire/blocks.hpp"

namespace kerntime::library {

// A thread has the GPU to itself while this lives. A warm-up needs that too, since its work would be counted in another
// thread's samples. Under kerntime run, the recording is paused meanwhile. It may be nested.
class Turn {
 public:
  Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  // What the probe did with CUPTI for the current turn.
  static wire::Loan loan();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
};

// The runtime makes its context current at its first call. Before that, it would choose the first GPU's.
void require_context();

}  // namespace kerntime::library
