// The kernels of real_kernels.cu that come from no library.
#pragma once

__device__ inline unsigned place() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline unsigned scramble(unsigned value) {
  value *= 2654435761U;
  value = (value ^ value >> 15) * 2246822519U;
  return value ^ value >> 13;
}

template <class Number>
__global__ void noise(Number* values) {
  values[place()] = static_cast<float>(scramble(place()) >> 8) / 8388608.F - 1;
}

__global__ void wait_for(long long nanoseconds) {
  long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < nanoseconds);
}

__global__ void empty() {}
__global__ void scale(const float* in, float* out) { out[place()] = 2 * in[place()]; }
__global__ void add_one(float* values) { values[place()] += 1; }

__global__ void count_rare(float* hits) {
  if (place() % 100000007 == 0) atomicAdd(hits, 1);
}

__global__ void transpose(const float* in, float* out, int side) {
  __shared__ float tile[32][33];
  for (int y = threadIdx.y; y < 32; y += 8)
    tile[y][threadIdx.x] = in[(blockIdx.y * 32 + y) * side + blockIdx.x * 32 + threadIdx.x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8)
    out[(blockIdx.x * 32 + y) * side + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][y];
}

__global__ void stencil(const float* in, float* out, int side) {
  const int x = place(), y = blockIdx.y * blockDim.y + threadIdx.y, at = y * side + x;
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return;
  out[at] = (in[at - 1] + in[at + 1] + in[at - side] + in[at + side]) / 4;
}

__global__ void gather(const float* in, float* out, int count) { out[place()] = in[scramble(place()) % count]; }

__device__ inline float sum_of_warp(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

// A block of 1,024 threads for each row.
__global__ void softmax(const float* in, float* out) {
  __shared__ float sums[32];
  const float own = __expf(in[place()]);
  sums[threadIdx.x / 32] = sum_of_warp(own);
  __syncthreads();
  out[place()] = own / sum_of_warp(sums[threadIdx.x % 32]);
}

__global__ void add_strided(float* values, int count) {
  for (int i = place(); i < count; i += gridDim.x * blockDim.x) values[i] += 1;
}

__global__ void sum(const float* in, float* total, int count) {
  float own = 0;
  for (int i = place(); i < count; i += gridDim.x * blockDim.x) own += in[i];
  own = sum_of_warp(own);
  if (threadIdx.x % 32 == 0) atomicAdd(total, own);
}

__global__ void chain(float* out, int steps) {
  float value = threadIdx.x;
  for (int i = 0; i < steps; ++i) value = value * 0.999F + 1;
  out[place()] = value;
}

__global__ void product(const float* in, float* out, int side) {
  __shared__ float left[32][32], right[32][32];
  const int column = place(), row = blockIdx.y * 32 + threadIdx.y;
  float total = 0;
  for (int start = 0; start < side; start += 32) {
    left[threadIdx.y][threadIdx.x] = in[row * side + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = in[(side + start + threadIdx.y) * side + column];
    __syncthreads();
    for (int i = 0; i < 32; ++i) total += left[threadIdx.y][i] * right[i][threadIdx.x];
    __syncthreads();
  }
  out[row * side + column] = total;
}

__global__ void bodies(const float4* all, float* pulls, int count) {
  __shared__ float4 tile[256];
  const float4 own = all[place()];
  float pull = 0;
  for (int start = 0; start < count; start += 256) {
    tile[threadIdx.x] = all[start + threadIdx.x];
    __syncthreads();
    for (const float4& other : tile) {
      const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
      const float nearness = rsqrtf(x * x + y * y + z * z + 0.01F);
      pull += other.w * x * nearness * nearness * nearness;
    }
    __syncthreads();
  }
  pulls[place()] = pull;
}

__global__ void mandelbrot(float* out) {
  const int column = place(), row = blockIdx.y * blockDim.y + threadIdx.y;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < 500 && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y + column / 700.F - 2;
    y = 2 * x * y + row / 700.F - 1.5F;
    x = next;
  }
  out[row * 2048 + column] = steps;
}
