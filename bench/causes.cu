// Kernels that are each bound by one thing. A `cause:` comment marks each line that may be named for it.
#include <mma.h>

#include <cstdio>

constexpr int kCount = 1 << 24, kThreads = 256, kBlocks = kCount / kThreads;

struct Particle {
  float position[3], velocity[3], mass, charge, spare[8];
};

__device__ int own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void read_one_field(const Particle* particles, float* masses) {
  masses[own_index()] = particles[own_index()].mass;  // cause: uncoalesced
}

__global__ void count_into_few_bins(const unsigned* keys, unsigned* bins) {
  const unsigned key = keys[own_index()];
  atomicAdd(&bins[key % 16], key);  // cause: atomic-contention
}

__global__ void sum_in_one_shared_word(const float* values, float* sums) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  const float value = values[own_index()];
  atomicAdd(&sum, value);  // cause: atomic-contention
  __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

__global__ void relax_with_double_literals(float* values, int rounds) {
  float x = values[own_index()];
  for (int round = 0; round < rounds; ++round) {
    x = 0.3 * x + 0.1;  // cause: double-precision
  }
  values[own_index()] = x;
}

__global__ void iterate_polynomials(float* values, int rounds) {
  float x = values[own_index()], y = x + 1;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    x = x * x + 0.25f, y = y * y - 0.5f;  // cause: arithmetic
  }
  values[own_index()] = x + y;
}

__global__ void work_in_every_eighth_thread(const float* table, float* values, int rounds) {
  float x = values[own_index()];
  if (threadIdx.x % 8 == 0) {
    for (int round = 0; round < rounds; ++round) {
      x = x * table[round] + sqrtf(fabsf(x) + round);  // cause: divergence
    }
  }
  values[own_index()] = x;
}

__global__ void scale_in_one_block(float* values, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] *= 2;
}

__global__ void read_from_the_host(const float* on_host, float* values) {
  const float value = on_host[own_index()];  // cause: host-memory
  values[own_index()] += value;
}

__global__ void sort_own_window(const unsigned* keys, unsigned* medians) {
  unsigned window[24];
  for (int filled = 0; filled < 24; ++filled) {
    const unsigned key = keys[own_index()] * (filled * 2654435761U + 1);
    int at = filled;
    for (; at > 0 && window[at - 1] > key; --at) window[at] = window[at - 1];  // cause: local-memory
    window[at] = key;
  }
  medians[own_index()] = window[12];
}

__global__ void copy_in_fours(const float4* from, float4* to) {
  to[own_index()] = from[own_index()];  // cause: memory-bandwidth
}

__global__ void follow_links(const unsigned* links, unsigned* ends, int hops) {
  unsigned row = own_index() / 32;
  for (int hop = 0; hop < hops; ++hop) {
    row = (links[row * 32] + hop) % (kCount / 32);  // cause: latency
  }
  ends[own_index()] = row;
}

__global__ void multiply_tiles(const half* tiles, float* products, int rounds) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sums[4];
  load_matrix_sync(a, tiles, 16);
  load_matrix_sync(b, tiles, 16);
  for (int i = 0; i < 4; ++i) fill_fragment(sums[i], i);
  for (int round = 0; round < rounds; ++round) {
    for (auto& sum : sums) mma_sync(sum, a, b, sum);  // cause: tensor-cores
  }
  for (int i = 0; i < 4; ++i)
    store_matrix_sync(products + (own_index() / 32 * 4 + i) * 256, sums[i], 16, mem_row_major);
}

__global__ void scramble(unsigned* keys) { keys[own_index()] = own_index() * 2654435761U >> 7; }

int main() {
  float *values, *other, *on_host;
  unsigned* keys;
  cudaMalloc(&values, 4ULL * kCount * sizeof(float));
  cudaMalloc(&other, 4ULL * kCount * sizeof(float));
  cudaMalloc(&keys, kCount * sizeof(unsigned));
  cudaHostAlloc(&on_host, kCount / 4 * sizeof(float), cudaHostAllocMapped);
  cudaMemset(values, 0x3c, 4ULL * kCount * sizeof(float));
  cudaMemset(other, 0, 4ULL * kCount * sizeof(float));
  scramble<<<kBlocks, kThreads>>>(keys);

  read_one_field<<<kBlocks / 4, kThreads>>>(reinterpret_cast<Particle*>(values), other);
  count_into_few_bins<<<kBlocks / 4, kThreads>>>(keys, reinterpret_cast<unsigned*>(other));
  sum_in_one_shared_word<<<kBlocks / 16, kThreads>>>(values, other);
  relax_with_double_literals<<<kBlocks / 16, kThreads>>>(other, 200);
  iterate_polynomials<<<kBlocks / 16, kThreads>>>(other, 4096);
  work_in_every_eighth_thread<<<kBlocks / 16, kThreads>>>(values, other, 200);
  scale_in_one_block<<<1, kThreads>>>(other, 1 << 20);  // cause: too-few-threads
  read_from_the_host<<<kBlocks / 4, kThreads>>>(on_host, other);
  sort_own_window<<<kBlocks / 16, kThreads>>>(keys, reinterpret_cast<unsigned*>(other));
  copy_in_fours<<<kBlocks, kThreads>>>(reinterpret_cast<float4*>(values), reinterpret_cast<float4*>(other));
  follow_links<<<kBlocks / 16, kThreads>>>(keys, reinterpret_cast<unsigned*>(other), 64);
  multiply_tiles<<<kBlocks / 32, kThreads>>>(reinterpret_cast<half*>(values), other, 512);
  std::printf("result %d\n", cudaDeviceSynchronize());
}
