// A bf16 8192-cubed cuBLAS product on random data, back to back: tensor_gemm REPS. Prints the time of each tenth.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cstdio>
#include <cstdlib>
__global__ void noise(__nv_bfloat16* p, unsigned salt) {
  unsigned i = blockIdx.x * 256 + threadIdx.x, h = (i ^ salt) * 2654435761u;
  h ^= h >> 15, h *= 2246822519u, h ^= h >> 13;
  p[i] = int(h >> 8) / 8388608.f - 1;
}
int main(int, char** argv) {
  const int n = 8192, reps = atoi(argv[1]), parts = reps < 10 ? 1 : 10;
  __nv_bfloat16* m[3];
  for (int i = 0; i < 3; ++i) cudaMalloc(m + i, 2L * n * n), noise<<<n * n / 256, 256>>>(m[i], 0x51ED270Bu * (i + 1));
  cublasHandle_t blas;
  cublasCreate(&blas);
  const float one = 1, zero = 0;
  cudaEvent_t e[11];
  for (auto& event : e) cudaEventCreate(&event);
  for (int r = -1; r < reps; ++r) {
    if (r >= 0 && r % (reps / parts) == 0) cudaEventRecord(e[r / (reps / parts)]);
    cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, m[0], CUDA_R_16BF, n, m[1], CUDA_R_16BF, n, &zero, m[2],
                 CUDA_R_16BF, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  }
  cudaEventRecord(e[parts]), cudaDeviceSynchronize();
  for (int p = 0; p < parts; ++p) {
    float ms;
    cudaEventElapsedTime(&ms, e[p], e[p + 1]);
    printf("%.0f ", 1000 * ms / (reps / parts));
  }
  puts("us a product, by events");
}
