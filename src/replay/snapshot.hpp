// Saves the program's memory, finds what a kernel changed in it, and puts that back.
//
// Memory is cut into chunks, each known by a 64-bit digest that the GPU works out at the speed of reading. CUPTI's
// checkpoints could do this too, but restoring 40 MB that had not changed took them 1.2 ms, the time of 25 samples.
#pragma once

#include <vector>

#include "measure/difference.hpp"
#include "sampling/gpu.hpp"
#include "sampling/kernels.hpp"

namespace kerntime::replay {

struct Region {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  bool foreign = false;  // another thread or GPU may be using it
  bool argument = false, writable_argument = false;
  measure::Element element;
  std::size_t margin = 0;  // the last of its bytes, which lie past the program's array
};

// Bytes of one region, to overwrite with a value.
struct Fill {
  std::size_t region, offset, bytes;
  std::uint8_t value;
};

// Kept from one snapshot to the next.
struct SnapshotBuffers {
  using Side = sampling::Buffer::Side;
  sampling::Buffer saved{Side::device}, spilled{Side::host}, tables{Side::host}, staging{Side::host};
};

using Digests = std::vector<std::uint64_t>;            // one for each chunk
using Chunks = std::vector<std::size_t>;               // in order
using Contents = std::vector<std::vector<std::byte>>;  // of some chunks

Chunks differences(const Digests& a, const Digests& b);

class Snapshot {
 public:
  // What the GPU has no room for goes to the host. Foreign regions are not saved, and never written.
  Snapshot(const sampling::Gpu& gpu, SnapshotBuffers& buffers, std::vector<Region> regions, CUstream stream);

  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  [[nodiscard]] std::size_t region_of(std::size_t chunk) const { return chunks_[chunk].region; }
  [[nodiscard]] std::size_t spilled_bytes() const { return spilled_bytes_; }

  [[nodiscard]] const Digests& saved() const { return saved_; }
  [[nodiscard]] Digests digests() const;  // of the memory as it is now
  [[nodiscard]] bool foreign_memory_changed() const;

  // Puts back all that differs, and gives those chunks. Throws an Error if the memory is then not as it was saved.
  Chunks restore();

  // For restoring the same chunks before each of many samples. `queue_restore` does not wait.
  void choose(const Chunks& chunks);
  void queue_restore() const;

  [[nodiscard]] Chunks chunks_in(const Fill& fill) const;
  [[nodiscard]] Fill whole(std::size_t region, std::uint8_t value = 0) const;
  void overwrite(std::span<const Fill> fills);  // at most one for each region

  [[nodiscard]] Contents read(const Chunks& chunks);
  [[nodiscard]] std::vector<std::byte> read(const Fill& place);

 private:
  struct Chunk {
    CUdeviceptr address, copy;
    std::size_t bytes, region;
  };

  void save(SnapshotBuffers& buffers);
  [[nodiscard]] Digests digest(std::span<sampling::Job> jobs) const;
  void copy_and_wait(std::size_t jobs);

  const sampling::Gpu& gpu_;
  sampling::Buffer& staging_;
  CUstream stream_;
  std::vector<Region> regions_;
  std::vector<Chunk> chunks_;
  Digests saved_, foreign_at_first_;
  std::span<sampling::Job> own_jobs_, foreign_jobs_, copy_jobs_;
  std::size_t queued_ = 0, spilled_bytes_ = 0;
};

}  // namespace kerntime::replay
