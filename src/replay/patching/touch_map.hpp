// The host's side of a TouchTable.
#pragma once

#include "measure/footprint.hpp"
#include "replay/patching/tables.hpp"
#include "sampling/gpu.hpp"
#include "wire/watch.hpp"

namespace kerntime::replay {

// Use it only while its context is current. It has a stream of its own, so it waits for none of the program's work.
class TouchMap {
 public:
  TouchMap();

  [[nodiscard]] CUdeviceptr address() const { return address_; }

  struct Touched {
    std::array<measure::Footprint, wire::kTouchKinds> footprints;
    bool is_whole = true, reaches_host = false;
  };
  // What a launch that has finished left in the table, which is then empty again.
  Touched take();

 private:
  TouchTable table_{};
  CUdeviceptr address_ = 0;
  CUstream stream_ = nullptr;  // it ends with the context
  sampling::Buffer memory_{sampling::Buffer::Side::device}, staging_{sampling::Buffer::Side::host};
};

}  // namespace kerntime::replay
