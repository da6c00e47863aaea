#include "replay/snapshot.hpp"

#include <algorithm>
#include <map>

namespace kerntime::replay {
namespace {

using sampling::Job;
using sampling::Kernel;

constexpr std::size_t kChunkBytes = 128 << 10;
constexpr std::size_t kLeftFree = 128 << 20;  // for what the driver needs at a launch, such as local memory

std::size_t padded(std::size_t bytes) { return (bytes + 15) / 16 * 16; }

}  // namespace

Chunks differences(const Digests& a, const Digests& b) {
  Chunks found;
  for (std::size_t chunk = 0; chunk < a.size(); ++chunk) {
    if (a[chunk] != b[chunk]) found.push_back(chunk);
  }
  return found;
}

Snapshot::Snapshot(const sampling::Gpu& gpu, SnapshotBuffers& buffers, std::vector<Region> regions, CUstream stream)
    : gpu_(gpu), staging_(buffers.staging), stream_(stream), regions_(std::move(regions)) {
  std::vector<Chunk> foreign;
  for (std::size_t index = 0; index < regions_.size(); ++index) {
    const Region& region = regions_[index];
    for (std::size_t at = 0; at < region.bytes; at += kChunkBytes) {
      (region.foreign ? foreign : chunks_)
          .push_back({region.address + at, 0, std::min(kChunkBytes, region.bytes - at), index});
    }
  }
  const std::span jobs = buffers.tables.rows<Job>(2 * chunks_.size() + foreign.size(), "list the program's memory");
  own_jobs_ = jobs.first(chunks_.size());
  copy_jobs_ = jobs.subspan(chunks_.size(), chunks_.size());
  foreign_jobs_ = jobs.last(foreign.size());
  const auto reading = [](const Chunk& chunk) { return Job{.from = chunk.address, .bytes = chunk.bytes}; };
  std::ranges::transform(chunks_, own_jobs_.begin(), reading);
  std::ranges::transform(foreign, foreign_jobs_.begin(), reading);
  saved_ = digests();
  foreign_at_first_ = digest(foreign_jobs_);
  save(buffers);
}

// Equal chunks share one copy, so the untouched part of a large pool costs nothing.
void Snapshot::save(SnapshotBuffers& buffers) {
  std::map<std::pair<std::uint64_t, std::size_t>, std::size_t> offsets;
  Chunks distinct;
  std::size_t total = 0;
  for (std::size_t index = 0; index < chunks_.size(); ++index) {
    const auto [entry, added] = offsets.try_emplace({saved_[index], chunks_[index].bytes}, total);
    chunks_[index].copy = entry->second;
    if (added) distinct.push_back(index);
    if (added) total += padded(chunks_[index].bytes);
  }

  std::size_t room = buffers.saved.size();
  if (room < total) {
    buffers.saved.release();
    std::size_t all = 0;
    CU(cuMemGetInfo, &room, &all);
    room -= std::min(room, kLeftFree);
  }
  std::size_t on_gpu = 0;
  for (const std::size_t index : distinct) {
    const std::size_t end = chunks_[index].copy + padded(chunks_[index].bytes);
    if (end <= room) on_gpu = end;
  }
  spilled_bytes_ = total - on_gpu;
  const CUdeviceptr near = buffers.saved.reserve(on_gpu, "save the program's memory");
  const CUdeviceptr far = buffers.spilled.reserve(spilled_bytes_, "save what does not fit on the GPU");
  for (Chunk& chunk : chunks_) chunk.copy = chunk.copy < on_gpu ? near + chunk.copy : far + (chunk.copy - on_gpu);

  std::ranges::transform(distinct, copy_jobs_.begin(), [&](std::size_t index) {
    return Job{chunks_[index].copy, chunks_[index].address, chunks_[index].bytes};
  });
  copy_and_wait(distinct.size());
}

Digests Snapshot::digest(std::span<Job> jobs) const {
  if (!jobs.empty()) gpu_.launch(Kernel::digest, jobs.size(), sampling::kJobThreads, stream_, jobs.data());
  CU(cuCtxSynchronize);
  Digests all(jobs.size());
  std::ranges::transform(jobs, all.begin(), &Job::value);
  return all;
}

Digests Snapshot::digests() const { return digest(own_jobs_); }

bool Snapshot::foreign_memory_changed() const { return digest(foreign_jobs_) != foreign_at_first_; }

void Snapshot::choose(const Chunks& chunks) {
  std::ranges::transform(chunks, copy_jobs_.begin(), [&](std::size_t index) {
    return Job{chunks_[index].address, chunks_[index].copy, chunks_[index].bytes};
  });
  queued_ = chunks.size();
}

void Snapshot::queue_restore() const {
  if (queued_ != 0) gpu_.launch(Kernel::copy, queued_, sampling::kJobThreads, stream_, copy_jobs_.data());
}

void Snapshot::copy_and_wait(std::size_t jobs) {
  queued_ = jobs;
  queue_restore();
  queued_ = 0;
  CU(cuCtxSynchronize);
}

Chunks Snapshot::restore() {
  Chunks changed = differences(saved_, digests());
  if (changed.empty()) return changed;
  choose(changed);
  copy_and_wait(changed.size());
  if (digests() != saved_) throw Error("the program's memory could not be restored");
  return changed;
}

Chunks Snapshot::chunks_in(const Fill& fill) const {
  const auto first = std::ranges::lower_bound(chunks_, fill.region, {}, &Chunk::region) - chunks_.begin();
  Chunks found;
  for (std::size_t at = fill.offset / kChunkBytes; at * kChunkBytes < fill.offset + fill.bytes; ++at) {
    found.push_back(static_cast<std::size_t>(first) + at);
  }
  return found;
}

Fill Snapshot::whole(std::size_t region, std::uint8_t value) const {
  return {region, 0, regions_[region].foreign ? 0 : regions_[region].bytes, value};
}

void Snapshot::overwrite(std::span<const Fill> fills) {
  std::size_t jobs = 0;
  for (const Fill& fill : fills) {
    const CUdeviceptr start = regions_[fill.region].address + fill.offset;
    for (const std::size_t index : chunks_in(fill)) {
      const CUdeviceptr from = std::max(start, chunks_[index].address);
      const CUdeviceptr to = std::min(start + fill.bytes, chunks_[index].address + chunks_[index].bytes);
      copy_jobs_[jobs++] = {.to = from, .bytes = to - from, .value = fill.value};
    }
  }
  copy_and_wait(jobs);
}

std::vector<std::byte> Snapshot::read(const Fill& place) {
  std::vector<std::byte> all;
  for (const std::vector<std::byte>& part : read(chunks_in(place))) all.insert(all.end(), part.begin(), part.end());
  all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(place.offset % kChunkBytes));
  all.resize(place.bytes);
  return all;
}

Contents Snapshot::read(const Chunks& chunks) {
  constexpr std::size_t kAtOnce = 64;
  const std::span staged = staging_.rows<std::byte>(kAtOnce * kChunkBytes, "compare outputs");
  Contents contents;
  contents.reserve(chunks.size());
  for (std::size_t first = 0; first < chunks.size(); first += kAtOnce) {
    const std::size_t count = std::min(kAtOnce, chunks.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      const Chunk& chunk = chunks_[chunks[first + i]];
      copy_jobs_[i] = {reinterpret_cast<std::uint64_t>(&staged[i * kChunkBytes]), chunk.address, chunk.bytes};
    }
    copy_and_wait(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::span bytes = staged.subspan(i * kChunkBytes, copy_jobs_[i].bytes);
      contents.emplace_back(bytes.begin(), bytes.end());
    }
  }
  return contents;
}

}  // namespace kerntime::replay
