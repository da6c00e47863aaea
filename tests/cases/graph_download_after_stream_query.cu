// Replays a graph that uploads, computes and downloads; a successful stream query guards each use of the buffers.
// expect: clean
// needs: --watch-memory
#include <unistd.h>
#include <cstdio>

constexpr int kTokens = 4096;
constexpr size_t kBytes = kTokens * sizeof(unsigned);

__global__ void infer(unsigned *tokens, int layers) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned h = tokens[i];
    for (int l = 0; l < layers; ++l) h = (h ^ (h >> 10)) * 40503u + 17u;
    tokens[i] = h % 50000u;
}

static bool finished(cudaStream_t s) {
    for (int naps = 0; naps < 50000; ++naps) {
        cudaError_t state = cudaStreamQuery(s);
        if (state != cudaErrorNotReady) return state == cudaSuccess;
        usleep(200);
    }
    return false;
}

int main() {
    unsigned *request, *reply, *d_tokens;
    cudaMallocHost(&request, kBytes);
    cudaMallocHost(&reply, kBytes);
    cudaMalloc(&d_tokens, kBytes);
    cudaStream_t s;
    cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);

    cudaGraph_t graph;
    cudaGraphExec_t serve;
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(d_tokens, request, kBytes, cudaMemcpyHostToDevice, s);
    infer<<<kTokens / 128, 128, 0, s>>>(d_tokens, 300000);
    cudaMemcpyAsync(reply, d_tokens, kBytes, cudaMemcpyDeviceToHost, s);
    cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiateWithFlags(&serve, graph, 0);

    for (unsigned id = 0; id < 4; ++id) {
        for (int i = 0; i < kTokens; ++i) request[i] = id * 131u + i;
        cudaGraphLaunch(serve, s);
        if (!finished(s)) return 1;
        unsigned sum = 0;
        for (int i = 0; i < kTokens; ++i) sum += reply[i];
        printf("reply %u: %u\n", id, sum);
    }
    cudaGraphExecDestroy(serve);
    cudaGraphDestroy(graph);
    cudaFree(d_tokens);
    cudaFreeHost(request);
    cudaFreeHost(reply);
    return 0;
}
