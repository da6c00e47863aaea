// Kernels whose machine code sass_test.cpp knows something of, for any architecture.
#include <mma.h>

extern "C" __global__ void loops(float* values, double* wide, int rounds) {
  float x = values[threadIdx.x];
  double y = wide[threadIdx.x];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) x = x * x + 1.5f, y = y * y + 0.5;
  values[threadIdx.x] = x;
  wide[threadIdx.x] = y;
}

extern "C" __global__ void signals(volatile int* flag, int* count, float* sum) {
  __shared__ float own;
  if (*flag != 0) atomicAdd(count, *flag);
  __threadfence();
  atomicAdd(&own, sum[threadIdx.x]);
  __syncthreads();
  *sum = own;
}

extern "C" __global__ void textured(cudaTextureObject_t texture, float* out) { *out = tex1Dfetch<float>(texture, 3); }

extern "C" __global__ void multiplies(const half* tile, float* out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(a, tile, 16);
  load_matrix_sync(b, tile, 16);
  mma_sync(sum, a, b, sum);
  store_matrix_sync(out, sum, 16, mem_row_major);
}
