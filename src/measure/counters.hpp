// What the GPU's counters say of one run of a kernel.
#pragma once

namespace kerntime::measure {

struct Counters {
  bool known = false;
  double dram_read_bytes = 0, dram_written_bytes = 0, l2_bytes = 0;
  double sectors = 0, requests = 0;  // of global loads and stores. A request is one warp's, and a sector 32 bytes
  double instructions = 0;           // counted for each warp
  double thread_instructions = 0, bank_conflicts = 0;
  double occupancy = 0;  // achieved, on the multiprocessors that had work
  double dram_busy = 0, l2_busy = 0, l1_busy = 0, sm_busy = 0, tensor_busy = 0;  // as shares of each one's peak

  [[nodiscard]] double sectors_per_request() const { return requests > 0 ? sectors / requests : 0; }
};

}  // namespace kerntime::measure
