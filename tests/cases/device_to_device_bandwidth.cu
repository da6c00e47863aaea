/* Measures device memory bandwidth with plain cudaMemcpy calls between two device buffers. */
#include <stdio.h>
#include <time.h>

#define WORDS (64u << 20)
#define REPEATS 16

__global__ void number(unsigned *words) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    words[i] = i ^ 0x5a5au;
}

int main(void) {
    const size_t bytes = (size_t)WORDS * sizeof(unsigned);
    unsigned *from, *to, last;
    struct timespec t0, t1;
    if (cudaMalloc((void **)&from, bytes) != cudaSuccess || cudaMalloc((void **)&to, bytes) != cudaSuccess) return 1;
    number<<<WORDS / 512, 512>>>(from);
    cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
    cudaDeviceSynchronize();

    timespec_get(&t0, TIME_UTC);
    for (int r = 0; r < REPEATS; r++) cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
    timespec_get(&t1, TIME_UTC);  // expect: timer-misses-gpu-work

    double seconds = (t1.tv_sec - t0.tv_sec) + (t1.tv_nsec - t0.tv_nsec) * 1e-9;
    cudaMemcpy(&last, to + WORDS - 1, sizeof last, cudaMemcpyDeviceToHost);
    printf("time: %.6f s, %.0f GB/s\n", seconds, 2.0 * REPEATS * bytes / seconds / 1e9);
    printf("result: %u\n", last);
    cudaFree(from);
    cudaFree(to);
    return 0;
}
