/* Derives a key on one CPU core for each block of data, which takes far longer than the kernel that uses it. */
#include <stdint.h>
#include <stdio.h>

#define WORDS 32768

static uint64_t derive(uint64_t key) {
    for (long i = 0; i < 7000000; i++) key = (key ^ (key >> 29)) * 0x9e3779b97f4a7c15ull + 1;  // expect: gpu-starved
    return key;
}

__global__ void whiten(uint64_t *data, uint64_t key, long long cycles) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    long long t = clock64();
    while (clock64() - t < cycles) {}
    data[i] ^= key + i;
}

int main(void) {
    uint64_t *data, key = 2024, sample;
    cudaMalloc((void **)&data, WORDS * sizeof *data);
    cudaMemset(data, 0, WORDS * sizeof *data);

    for (int block = 0; block < 130; block++) {
        whiten<<<WORDS / 256, 256>>>(data, key = derive(key), 2000000);  // unsampled: gpu-starved
    }

    cudaMemcpy(&sample, data + 77, sizeof sample, cudaMemcpyDeviceToHost);
    printf("result: %llu\n", (unsigned long long)sample);
    cudaFree(data);
    return 0;
}
