// Question 1: must I wait after each launch, or is one wait enough?
#include <cstdio>

__global__ void add_one(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

__global__ void double_up(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

int main() {
  int* values;
  cudaMalloc(&values, 15 * sizeof(int));
  cudaMemset(values, 0, 15 * sizeof(int));

  add_one<<<3, 5>>>(values);
  cudaDeviceSynchronize();
  double_up<<<3, 5>>>(values);
  cudaError_t status = cudaDeviceSynchronize();

  printf("both kernels ran: %s\n", cudaGetErrorString(status));
  cudaFree(values);
  return 0;
}
