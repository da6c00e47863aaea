// Times the capture of a graph on the host, where nothing runs, then times its replays with events.
// expect: clean
#include <chrono>
#include <cstdio>

__global__ void layer(unsigned *activations, int rounds) {
    unsigned a = activations[threadIdx.x] + threadIdx.x;
    for (int r = 0; r < rounds; ++r) a = (a ^ (a >> 8)) * 8121u + 28411u;
    activations[threadIdx.x] = a;
}

int main() {
    unsigned host[256], *activations;
    cudaMalloc(&activations, sizeof host);
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaEvent_t first, last;
    cudaEventCreate(&first);
    cudaEventCreate(&last);
    cudaMemsetAsync(activations, 0, sizeof host, stream);
    layer<<<1, 256, 0, stream>>>(activations, 1);
    cudaMemcpy(host, activations, sizeof host, cudaMemcpyDeviceToHost);

    cudaGraph_t graph;
    const auto capture_start = std::chrono::steady_clock::now();
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int depth = 0; depth < 4; ++depth) layer<<<1, 256, 0, stream>>>(activations, 200000);
    cudaStreamEndCapture(stream, &graph);
    const auto capture_stop = std::chrono::steady_clock::now();

    cudaGraphExec_t network;
    if (cudaGraphInstantiate(&network, graph) != cudaSuccess) return 1;
    cudaGraphLaunch(network, stream);
    cudaEventRecord(first, stream);
    for (int replay = 0; replay < 5; ++replay) cudaGraphLaunch(network, stream);
    cudaEventRecord(last, stream);
    cudaEventSynchronize(last);
    float ms = 0;
    cudaEventElapsedTime(&ms, first, last);

    cudaMemcpy(host, activations, sizeof host, cudaMemcpyDeviceToHost);
    const std::chrono::duration<double, std::micro> capture = capture_stop - capture_start;
    std::printf("time: capture %.1f us, replay %.3f ms\n", capture.count(), ms / 5);
    std::printf("result: %u\n", host[0] ^ host[255]);
    cudaGraphExecDestroy(network);
    cudaGraphDestroy(graph);
    cudaFree(activations);
}
