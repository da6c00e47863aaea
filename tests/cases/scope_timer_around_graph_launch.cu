// A scope timer surrounds a graph launch and is destroyed before anything waits for the graph.
#include <chrono>
#include <cstdio>
#include <vector>

class ScopeTimer {
    using Clock = std::chrono::steady_clock;
    const char *name_;
    Clock::time_point begin_;

public:
    explicit ScopeTimer(const char *name) : name_(name), begin_(Clock::now()) {}
    ~ScopeTimer() {
        auto end = Clock::now();  // expect: timer-misses-gpu-work
        printf("time: %s %.1f us\n", name_, std::chrono::duration<double, std::micro>(end - begin_).count());
    }
};

__global__ void layer(unsigned *x, int depth) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, v = x[i] + i;
    for (int d = 0; d < depth; ++d) v = (v ^ (v >> 6)) * 214013u + 2531011u;
    x[i] = v;
}

int main() {
    const int n = 16384;
    unsigned *x;
    cudaMalloc(&x, n * sizeof(unsigned));
    cudaStream_t s;
    cudaStreamCreate(&s);
    cudaMemsetAsync(x, 0, n * sizeof(unsigned), s);

    cudaGraph_t graph;
    cudaGraphExec_t forward;
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    for (int l = 0; l < 4; ++l) layer<<<n / 128, 128, 0, s>>>(x, 250000);
    cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiateWithFlags(&forward, graph, 0);
    cudaGraphLaunch(forward, s);
    cudaStreamSynchronize(s);

    {
        ScopeTimer timer("forward pass");
        cudaGraphLaunch(forward, s);
    }

    std::vector<unsigned> out(n);
    cudaMemcpy(out.data(), x, n * sizeof(unsigned), cudaMemcpyDeviceToHost);
    printf("outputs %u %u\n", out.front(), out.back());
    cudaGraphExecDestroy(forward);
    cudaGraphDestroy(graph);
    cudaFree(x);
    return 0;
}
