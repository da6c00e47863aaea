// expect: clean
// The 100 launches are a graph, whose first launch is the warm-up.
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void churn(unsigned *out, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = out[i] + i;
    for (int r = 0; r < rounds; ++r) x = (x ^ (x >> 11)) * 2654435761u + 7u;
    out[i] = x;
}

int main() {
    const int n = 1 << 18;
    unsigned *cells;
    cudaMalloc(&cells, n * sizeof(unsigned));
    cudaMemset(cells, 0, n * sizeof(unsigned));
    cudaEvent_t before, after;
    cudaEventCreate(&before);
    cudaEventCreate(&after);
    cudaStream_t stream;
    cudaStreamCreate(&stream);

    for (int variant = 1; variant <= 8; ++variant) {
        cudaGraph_t graph;
        cudaGraphExec_t hundred;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        for (int run = 0; run < 100; ++run) churn<<<256, 256, 0, stream>>>(cells, variant);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&hundred, graph);
        cudaGraphLaunch(hundred, stream);
        cudaEventRecord(before, stream);
        cudaGraphLaunch(hundred, stream);
        cudaEventRecord(after, stream);
        cudaEventSynchronize(after);
        float ms;
        cudaEventElapsedTime(&ms, before, after);
        printf("time: variant %d, %.2f us a kernel\n", variant, ms * 10);
    }

    unsigned first;
    cudaMemcpy(&first, cells, sizeof first, cudaMemcpyDeviceToHost);
    printf("result: %u\n", first);
    cudaFree(cells);
    return 0;
}
