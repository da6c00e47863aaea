// Each wait protects no memory, but keeps the kernel's printf ahead of the host's next line of output.
// expect: clean
#include <cstdio>

__global__ void newton_stage(unsigned long long *estimate, unsigned long long square, int steps) {
    unsigned long long x = *estimate;
    for (int s = 0; s < steps; ++s) x = (x + square / x) / 2;
    *estimate = x;
    printf("  device: estimate is now %llu\n", x);
}

int main() {
    const unsigned long long square = 152415787532388367ull;
    unsigned long long estimate = square / 1000, *d_estimate;
    cudaMalloc(&d_estimate, sizeof estimate);
    cudaMemcpy(d_estimate, &estimate, sizeof estimate, cudaMemcpyHostToDevice);

    for (int stage = 1; stage <= 4; ++stage) {
        printf("stage %d begins\n", stage);
        newton_stage<<<1, 1>>>(d_estimate, square, 7);
        cudaDeviceSynchronize();
        printf("stage %d ends\n", stage);
        fflush(stdout);
    }

    cudaMemcpy(&estimate, d_estimate, sizeof estimate, cudaMemcpyDeviceToHost);
    printf("root %llu\n", estimate);
    cudaFree(d_estimate);
    return 0;
}
