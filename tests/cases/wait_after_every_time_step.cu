/* Times twenty steps of a wave as a whole, yet waits after each. Only the last wait serves the timer. */
#include <stdio.h>
#include <time.h>

#define POINTS 8192

__global__ void wave_step(const unsigned *now, unsigned *next, int work) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned u = now[(i + 1) % POINTS] + now[(i + POINTS - 1) % POINTS] + i;
    for (int w = 0; w < work; w++) u = (u ^ (u >> 12)) * 741103597u + 1u;
    next[i] = u;
}

int main(void) {
    unsigned *grid[2], probe;
    struct timespec begin, end;
    cudaMalloc((void **)&grid[0], POINTS * sizeof(unsigned));
    cudaMalloc((void **)&grid[1], POINTS * sizeof(unsigned));
    cudaMemset(grid[1], 0, POINTS * sizeof(unsigned));
    wave_step<<<POINTS / 256, 256>>>(grid[1], grid[0], 1);
    cudaDeviceSynchronize();

    clock_gettime(CLOCK_MONOTONIC, &begin);
    for (int t = 0; t < 20; t++) {
        wave_step<<<POINTS / 256, 256>>>(grid[t % 2], grid[1 - t % 2], 250000);
        cudaDeviceSynchronize();  // expect: redundant-sync
    }
    clock_gettime(CLOCK_MONOTONIC, &end);

    cudaMemcpy(&probe, grid[0] + POINTS / 2, sizeof probe, cudaMemcpyDeviceToHost);
    printf("time: %.3f ms\n", (end.tv_sec - begin.tv_sec) * 1e3 + (end.tv_nsec - begin.tv_nsec) * 1e-6);
    printf("result: %u\n", probe);
    cudaFree(grid[0]);
    cudaFree(grid[1]);
    return 0;
}
