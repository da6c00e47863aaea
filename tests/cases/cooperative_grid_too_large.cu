// Counts the threads of a cooperative grid twice. The second grid has more blocks than can be resident at once.
#include <cooperative_groups.h>
#include <cstdio>

namespace cg = cooperative_groups;

__global__ void roll_call(unsigned *counts) {
    cg::grid_group grid = cg::this_grid();
    atomicAdd(&counts[0], 1u);
    grid.sync();
    if (grid.thread_rank() == 0) counts[1] = atomicAdd(&counts[0], 0u);
}

int main() {
    unsigned counts[2], *d_counts;
    cudaMalloc(&d_counts, sizeof counts);
    cudaMemset(d_counts, 0, sizeof counts);
    void *params[] = {&d_counts};

    const dim3 block(256), small(8), large(60000);
    cudaLaunchCooperativeKernel((void *)roll_call, small, block, params);
    cudaLaunchCooperativeKernel((void *)roll_call, large, block, params);  // expect: launch-failed

    cudaMemcpy(counts, d_counts, sizeof counts, cudaMemcpyDeviceToHost);
    std::printf("result: %u\n", counts[1]);
    cudaFree(d_counts);
    return 0;
}
