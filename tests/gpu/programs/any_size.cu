// Each common kind of launch, in a poor shape that is worked out from the size in the argument. Prints a digest of each
// kernel's output.
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kColumns = 4096;

__global__ void per_element(unsigned* to, int count) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < count) to[i] = i * 3;
}

__global__ void unguarded(unsigned* to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = i * 5;
}

__global__ void too_many_threads(unsigned* to, int count) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < count) to[i] = i * 7;
}

__global__ void grid_stride(unsigned* to, int count) {
  const int stride = gridDim.x * blockDim.x;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) to[i] = i * 9;
}

__global__ void per_row(unsigned* to, int columns) {
  for (int i = threadIdx.x; i < columns; i += blockDim.x) to[blockIdx.x * columns + i] = i + blockIdx.x;
}

__global__ void down_columns(unsigned* to, int rows, int columns) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && column < columns) to[row * columns + column] = row ^ column;
}

__global__ void through_shared(unsigned* to, int count) {
  extern __shared__ unsigned staged[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  staged[threadIdx.x] = i * 11;
  __syncthreads();
  if (i < count) to[i] = staged[threadIdx.x ^ 1];
}

void print_and_clear(const char* name, unsigned* values, int count) {
  std::vector<unsigned> host(count);
  const cudaError_t error = cudaMemcpy(host.data(), values, count * sizeof(unsigned), cudaMemcpyDeviceToHost);
  unsigned long digest = 0;
  for (const unsigned each : host) digest = digest * 31 + each;
  std::printf("%s %lu %d %d\n", name, digest, error, cudaGetLastError());
  cudaMemset(values, 0, count * sizeof(unsigned));
}

int main(int, char** arguments) {
  const int rows = std::atoi(arguments[1]), count = rows * kColumns - 32, room = count + kColumns, threads = 32;
  unsigned* values;
  cudaMalloc(&values, room * sizeof(unsigned));
  cudaMemset(values, 0, room * sizeof(unsigned));
  per_element<<<(count + threads - 1) / threads, threads>>>(values, count);
  print_and_clear("per_element", values, room);
  unguarded<<<count / threads, threads>>>(values);
  print_and_clear("unguarded", values, room);
  too_many_threads<<<count / 64, 1024>>>(values, count / 64);
  print_and_clear("too_many_threads", values, room);
  grid_stride<<<rows / 16 + 1, threads>>>(values, count);
  print_and_clear("grid_stride", values, room);
  per_row<<<rows, threads>>>(values, kColumns);
  print_and_clear("per_row", values, room);
  const dim3 block(32, 32), grid((rows + block.x - 1) / block.x, kColumns / block.y);
  down_columns<<<grid, block>>>(values, rows, kColumns);
  print_and_clear("down_columns", values, room);
  through_shared<<<count / threads, threads, threads * sizeof(unsigned)>>>(values, count);
  print_and_clear("through_shared", values, room);
}
