// Weighs each box of a mesh by the MPI_Wtime that its update took, to balance the load.
// flags: -l:libmpi.so.40
#include <cstdio>
#include <vector>

extern "C" double MPI_Wtime();

namespace parallel {
double seconds() { return MPI_Wtime(); }
}  // namespace parallel

__global__ void react(float *cells, int n, int substeps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float v = cells[i];
    for (int s = 0; s < substeps; s++) v = v * 0.5f + 1.0f;
    cells[i] = v;
}

int main() {
    const int boxes = 8, n = 1 << 20;
    float *cells;
    cudaMalloc(&cells, sizeof(float) * boxes * n);
    cudaMemset(cells, 0, sizeof(float) * boxes * n);
    react<<<n / 256, 256>>>(cells, n, 1);
    cudaDeviceSynchronize();

    std::vector<double> cost(boxes);
    for (int box = 0; box < boxes; box++) {
        double weight = parallel::seconds();
        react<<<n / 256, 256>>>(cells + size_t(box) * n, n, 10000 * (box + 1));
        weight = (parallel::seconds() - weight) / n;  // expect: timer-misses-gpu-work
        cost[box] = weight;
    }
    float last;
    cudaMemcpy(&last, cells + size_t(boxes) * n - 1, sizeof last, cudaMemcpyDeviceToHost);
    printf("time: lightest box %.3g s a cell, heaviest %.3g\n", cost.front(), cost.back());
    printf("result: %.1f\n", last);
    cudaFree(cells);
}
