// One C stopwatch, passed by address, times two kernels. The second use has no wait.
// The helpers' parameter has the same name as the variable in main.
#include <cstdio>
#include <ctime>

__global__ void churn(unsigned *out, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = out[i] + i;
    for (int r = 0; r < rounds; ++r) x = (x ^ (x >> 11)) * 2654435761u + 7u;
    out[i] = x;
}

struct Watch {
    timespec from, to;
};
void watch_start(Watch *watch) {
    clock_gettime(CLOCK_MONOTONIC, &watch->from);
}
void watch_stop(Watch *watch) {
    clock_gettime(CLOCK_MONOTONIC, &watch->to);
}
double watch_ms(Watch *w) { return (w->to.tv_sec - w->from.tv_sec) * 1e3 + (w->to.tv_nsec - w->from.tv_nsec) / 1e6; }

int main() {
    const int n = 1 << 18;
    unsigned *cells;
    cudaMalloc(&cells, n * sizeof(unsigned));
    cudaMemset(cells, 0, n * sizeof(unsigned));
    churn<<<n / 256, 256>>>(cells, 1);
    cudaDeviceSynchronize();
    Watch watch;

    watch_start(&watch);
    churn<<<n / 256, 256>>>(cells, 20000);
    cudaDeviceSynchronize();
    watch_stop(&watch);
    printf("time: short %.3f ms\n", watch_ms(&watch));

    watch_start(&watch);
    churn<<<n / 256, 256>>>(cells, 80000);
    watch_stop(&watch);  // expect: timer-misses-gpu-work
    printf("time: long %.3f ms\n", watch_ms(&watch));

    unsigned first;
    cudaMemcpy(&first, cells, sizeof first, cudaMemcpyDeviceToHost);
    printf("result: %u\n", first);
    cudaFree(cells);
    return 0;
}
