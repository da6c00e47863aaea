// expect: clean
// The download goes into pinned memory.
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
    const int n = 1 << 24;
    unsigned *cells;
    cudaMalloc(&cells, n * sizeof(unsigned));
    cudaMemset(cells, 0, n * sizeof(unsigned));
    churn<<<n / 256, 256>>>(cells, 1);
    cudaDeviceSynchronize();
    unsigned *pinned;
    cudaMallocHost(&pinned, n * sizeof(unsigned));

    double b = seconds();
    churn<<<n / 256, 256>>>(cells, 2);
    cudaMemcpy(pinned, cells, n * sizeof(unsigned), cudaMemcpyDeviceToHost);
    double c = seconds();
    printf("time: %.3f ms\n", (c - b) * 1e3);

    unsigned first;
    cudaMemcpy(&first, cells, sizeof first, cudaMemcpyDeviceToHost);
    printf("result: %u\n", first);
    cudaFree(cells);
    return 0;
}
