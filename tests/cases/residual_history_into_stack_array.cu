// Keeps a history of residuals with asynchronous copies from a device symbol into an ordinary array.
#include <nvtx3/nvToolsExt.h>
#include <cstdio>

__device__ unsigned residual;

__global__ void iterate(unsigned k, int work) {
    unsigned r = k * 64u + threadIdx.x;
    for (int w = 0; w < work; ++w) r = (r ^ (r >> 14)) * 32310901u + 1u;
    atomicAdd(&residual, r >> 26);
}

int main() {
    constexpr int kIterations = 7;
    constexpr auto kDown = cudaMemcpyDeviceToHost;
    unsigned history[kIterations];
    cudaStream_t s;
    cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);

    for (int k = 0; k < kIterations; ++k) {
        nvtxRangePushA("iteration");
        iterate<<<1, 64, 0, s>>>(k, 700000);
        cudaMemcpyFromSymbolAsync(&history[k], residual, sizeof(unsigned), 0, kDown, s);  // expect: hidden-sync
        nvtxRangePop();
    }
    cudaStreamSynchronize(s);

    std::printf("result:");
    for (unsigned r : history) std::printf(" %u", r);
    std::printf("\n");
    cudaStreamDestroy(s);
}
