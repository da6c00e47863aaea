// Times a cooperative kernel with events on the per-thread stream, inside an NVTX range, then resets the device.
// expect: clean
#include <cooperative_groups.h>
#include <nvtx3/nvToolsExt.h>
#include <cstdio>

constexpr int kBlocks = 16, kThreads = 64, kRing = kBlocks * kThreads;

__global__ void rotate(unsigned *ring, int turns) {
    auto grid = cooperative_groups::this_grid();
    const unsigned i = grid.thread_rank();
    ring[i] = i;
    for (int t = 0; t < turns; ++t) {
        grid.sync();
        const unsigned next = ring[(i + 1) % kRing];
        grid.sync();
        ring[i] = next * 3u + i;
    }
}

static cudaError_t launch(unsigned *ring, int turns) {
    void *args[] = {&ring, &turns};
    return cudaLaunchCooperativeKernel((void *)rotate, kBlocks, kThreads, args, 0, cudaStreamPerThread);
}

int main() {
    unsigned host[kRing], *ring;
    cudaMalloc(&ring, sizeof host);
    cudaEvent_t before, after;
    cudaEventCreate(&before);
    cudaEventCreate(&after);
    if (launch(ring, 1) != cudaSuccess) return 1;

    nvtxRangePushA("rotate");
    cudaEventRecord(before, cudaStreamPerThread);
    launch(ring, 4000);
    cudaEventRecord(after, cudaStreamPerThread);
    nvtxRangePop();

    cudaMemcpy(host, ring, sizeof host, cudaMemcpyDeviceToHost);
    float ms = 0.f;
    cudaEventElapsedTime(&ms, before, after);
    std::printf("time: %.3f ms\n", ms);
    std::printf("result: %u\n", host[0] + host[kRing - 1]);
    cudaDeviceReset();
}
