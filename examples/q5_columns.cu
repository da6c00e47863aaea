// Question 5: I time my kernel with no wait, and the result is right. Do I need a wait?
#include <time.h>

#include <cstdio>
#include <vector>

// The squared magnitude of the difference between neighbouring columns of a complex matrix.
__global__ void column_gap(const int2* matrix, unsigned* gaps, int rows, int columns) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || column < 1 || column >= columns) return;
  int2 here = matrix[row * columns + column], left = matrix[row * columns + column - 1];
  int re = here.x - left.x, im = here.y - left.y;
  gaps[row * (columns - 1) + column - 1] = re * re + im * im;
}

int main() {
  const int rows = 12800, columns = 40;
  std::vector<int2> matrix(rows * columns);
  for (int i = 0; i < rows * columns; ++i) matrix[i] = make_int2(3 * i, 4 * i);
  std::vector<unsigned> gaps(rows * (columns - 1));
  int2* d_matrix;
  unsigned* d_gaps;
  cudaMalloc(&d_matrix, matrix.size() * sizeof(int2));
  cudaMalloc(&d_gaps, gaps.size() * sizeof(unsigned));
  dim3 block(32, 32), grid((rows + 31) / 32, (columns + 31) / 32);
  column_gap<<<grid, block>>>(d_matrix, d_gaps, 0, 0);  // warm-up
  cudaMemcpy(d_matrix, matrix.data(), matrix.size() * sizeof(int2), cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();

  timespec start, stop;
  clock_gettime(CLOCK_MONOTONIC, &start);
  column_gap<<<grid, block>>>(d_matrix, d_gaps, rows, columns);
  clock_gettime(CLOCK_MONOTONIC, &stop);
  cudaMemcpy(gaps.data(), d_gaps, gaps.size() * sizeof(unsigned), cudaMemcpyDeviceToHost);

  printf("kernel: %.1f us\n", (stop.tv_sec - start.tv_sec) * 1e6 + (stop.tv_nsec - start.tv_nsec) / 1e3);
  printf("last gap: %u\n", gaps.back());
  return 0;
}
