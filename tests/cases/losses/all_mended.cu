// expect: clean
// The other programs' loops, each with its fix made.
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void churn(unsigned* out, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = out[i] + i;
    for (int r = 0; r < rounds; ++r) x = (x ^ (x >> 11)) * 2654435761u + 7u;
    out[i] = x;
}

template <class Work>
void timed(const char* name, Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    cudaDeviceSynchronize();
    const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
    printf("time: %s %.3f ms\n", name, spent.count());
}

int main() {
    const int n = 1 << 23, lanes = 8;
    const size_t bytes = n * sizeof(unsigned);
    unsigned *cells, *pinned, *managed;
    cudaMalloc(&cells, bytes);
    cudaMallocHost(&pinned, bytes);
    cudaMallocManaged(&managed, bytes);
    for (int i = 0; i < n; ++i) managed[i] = pinned[i] = i;
    cudaMemcpy(cells, pinned, bytes, cudaMemcpyHostToDevice);
    cudaStream_t streams[lanes];
    for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaGraph_t graph;
    cudaGraphExec_t hundred;
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    for (int run = 0; run < 80; ++run) churn<<<256, 256, 0, streams[0]>>>(cells, 1);
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&hundred, graph);
    cudaGraphLaunch(hundred, streams[0]);
    cudaMemPrefetchAsync(managed, bytes, {cudaMemLocationTypeDevice, 0}, 0, streams[0]);
    churn<<<n / 256, 256, 0, streams[0]>>>(cells, 1);
    cudaDeviceSynchronize();

    timed("prefetched", [&] { churn<<<n / 256, 256>>>(managed, 20); });
    timed("pinned", [&] {
        churn<<<n / 256, 256>>>(cells, 2);
        cudaMemcpyAsync(pinned, cells, bytes, cudaMemcpyDeviceToHost);
    });
    timed("graphs", [&] {
        for (int run = 0; run < 20; ++run) cudaGraphLaunch(hundred, streams[0]);
    });
    timed("streams", [&] {
        for (int s = 0; s < lanes; ++s) churn<<<16, 256, 0, streams[s]>>>(cells + s * 4096, 200000);
    });
    printf("result: %u\n", pinned[1]);
}
