// expect: clean
// The loop keeps one buffer.
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void churn(unsigned *out, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = out[i] + i;
    for (int r = 0; r < rounds; ++r) x = (x ^ (x >> 11)) * 2654435761u + 7u;
    out[i] = x;
}

static double seconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int main() {
    const int n = 1 << 18;
    unsigned *cells;
    cudaMalloc(&cells, n * sizeof(unsigned));
    cudaMemset(cells, 0, n * sizeof(unsigned));
    churn<<<n / 256, 256>>>(cells, 1);
    cudaDeviceSynchronize();
    const size_t bytes = 8 << 20;
    unsigned sum = 0, word, *tile;

    cudaMalloc(&tile, bytes);
    double b = seconds();
    for (int round = 0; round < 200; ++round) {
        cudaMemset(tile, 0, bytes);
        churn<<<bytes / 1024, 256>>>(tile, 20);
        cudaMemcpy(&word, tile, sizeof word, cudaMemcpyDeviceToHost);
        sum += word;
    }
    double c = seconds();
    printf("time: %.3f ms\n", (c - b) * 1e3);
    printf("sum: %u\n", sum);

    unsigned first;
    cudaMemcpy(&first, cells, sizeof first, cudaMemcpyDeviceToHost);
    printf("result: %u\n", first);
    cudaFree(cells);
    return 0;
}
