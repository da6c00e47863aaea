// kerntime's own kernels. They are built into a fat binary that the driver loads, so no CUDA runtime is needed.
#include "sampling/kernels.hpp"

using kerntime::sampling::ClockReading;
using kerntime::sampling::Hold;
using kerntime::sampling::Job;
using Word = unsigned long long;

namespace {

__device__ Word global_time() {
  Word time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ Word next_tick(Word after) {
  Word time;
  while ((time = global_time()) <= after) {
  }
  return time;
}

// One to one, so a change to a single word always changes a digest.
__device__ Word mix(Word value, Word place) {
  value += (place + 1) * 0x9E3779B97F4A7C15ULL;
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9ULL;
  value = (value ^ value >> 27) * 0x94D049BB133111EBULL;
  return value ^ value >> 31;
}

}  // namespace

extern "C" {

__global__ void kerntime_empty() {}

// Begins a sample. It empties L2 by reading: a memset would leave dirty lines, which the next kernel pays to write.
__global__ void kerntime_open(uint4* buffer, Word count) {
  unsigned sum = 0;
  for (Word i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const uint4 value = buffer[i];
    sum ^= value.x ^ value.y ^ value.z ^ value.w;
  }
  if (sum == 0x6B74696DU) buffer->x = sum;  // keeps the loads
}

// Keeps the GPU waiting while the host queues a sample, so that its work runs with no gap. With no `hold` it only
// spins.
__global__ void kerntime_hold(volatile Hold* hold, Word limit) {
  const Word end = global_time() + limit;
  while (hold == nullptr || hold->released == 0) {
    if (global_time() < end) continue;
    if (hold != nullptr) hold->ran_out = 1;
    return;
  }
}

// Ends a sample, and measures the clock from one edge of the timer to another.
__global__ void kerntime_close(ClockReading* reading, Word length) {
  constexpr Word kLongestTick = 50'000;  // a longer step is another process's turn
  const Word first = next_tick(global_time());
  long long cycle = clock64();
  ClockReading sum{0, 0, ~Word{0}, 0};
  for (Word last = first; last < first + length || sum.nanoseconds == 0;) {
    const Word step = next_tick(last) - last;
    const long long cycles = clock64() - cycle;
    sum.tick = min(Word{sum.tick}, step);
    (step > kLongestTick ? sum.lost : sum.nanoseconds) += step;
    if (step <= kLongestTick) sum.cycles += cycles;
    last += step;
    cycle += cycles;
  }
  *reading = sum;
}

__global__ void kerntime_digest(Job* jobs) {
  __shared__ Job job;
  if (threadIdx.x == 0) job = {0, jobs[blockIdx.x].from, jobs[blockIdx.x].bytes, 0};
  __syncthreads();
  const Word pairs = job.from % 16 == 0 ? job.bytes / 16 : 0;
  Word sum = 0;
  for (Word i = threadIdx.x; i < pairs; i += blockDim.x) {
    const ulonglong2 pair = reinterpret_cast<const ulonglong2*>(job.from)[i];
    sum += mix(pair.x, 16 * i) + mix(pair.y, 16 * i + 8);
  }
  for (Word i = 16 * pairs + threadIdx.x; i < job.bytes; i += blockDim.x) {
    sum += mix(reinterpret_cast<const unsigned char*>(job.from)[i], ~i - 1);
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(reinterpret_cast<Word*>(&job.value), sum);
  __syncthreads();
  if (threadIdx.x == 0) jobs[blockIdx.x].value = job.value;
}

__global__ void kerntime_copy(const Job* jobs) {
  __shared__ Job job;
  if (threadIdx.x == 0) job = jobs[blockIdx.x];
  __syncthreads();
  const Word quads = job.from != 0 && (job.to | job.from) % 16 == 0 ? job.bytes / 16 : 0;
  for (Word i = threadIdx.x; i < quads; i += blockDim.x) {
    reinterpret_cast<uint4*>(job.to)[i] = reinterpret_cast<const uint4*>(job.from)[i];
  }
  for (Word i = 16 * quads + threadIdx.x; i < job.bytes; i += blockDim.x) {
    reinterpret_cast<unsigned char*>(job.to)[i] =
        job.from != 0 ? reinterpret_cast<unsigned char*>(job.from)[i] : job.value;
  }
}

}  // extern "C"
