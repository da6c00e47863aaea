// Times a reversal at growing tile sizes. The last asks for more shared memory than a kernel gets without opting in.
#include <chrono>
#include <cstdio>

__global__ void reverse_tile(int *out, int words, long long cycles) {
    extern __shared__ int tile[];
    for (int i = threadIdx.x; i < words; i += blockDim.x) tile[i] = i;
    __syncthreads();
    const long long t = clock64();
    while (clock64() - t < cycles) {}
    out[threadIdx.x] = tile[words - 1 - threadIdx.x];
}

int main() {
    int host[256], *out;
    cudaMalloc(&out, sizeof host);
    reverse_tile<<<1, 256, 1024>>>(out, 256, 0);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);

    for (int kib : {16, 32, 96}) {
        const auto t0 = std::chrono::steady_clock::now();
        reverse_tile<<<1, 256, kib * 1024>>>(out, kib * 256, 6000000);  // expect: launch-failed
        cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
        const auto t1 = std::chrono::steady_clock::now();
        std::printf("time: %d KiB %.3f ms\n", kib, std::chrono::duration<double, std::milli>(t1 - t0).count());
    }

    std::printf("result: %d\n", host[0]);
    cudaFree(out);
}
