// Hundreds of launches in a host loop between two events, each long enough that the GPU sets the pace.
// expect: clean
#include <cstdio>
#include <vector>

#define TIME_ON_GPU(ms, ...)                     \
    do {                                         \
        cudaEventRecord(tick);                   \
        __VA_ARGS__;                             \
        cudaEventRecord(tock);                   \
        cudaEventSynchronize(tock);              \
        cudaEventElapsedTime(&(ms), tick, tock); \
    } while (0)

constexpr int kWalkers = 132 * 256, kEpochs = 260;

__global__ void walk(unsigned *position, int hops) {
    unsigned w = blockIdx.x * blockDim.x + threadIdx.x, p = position[w] + w;
    for (int h = 0; h < hops; ++h) p = (p ^ (p >> 15)) * 1664525u + 1013904223u;
    position[w] = p;
}

static void simulate(unsigned *position, int epochs) {
    for (int e = 0; e < epochs; ++e) walk<<<kWalkers / 256, 256>>>(position, 40000);
}

int main() {
    unsigned *position;
    cudaMalloc(&position, kWalkers * sizeof(unsigned));
    cudaMemset(position, 0, kWalkers * sizeof(unsigned));
    cudaEvent_t tick, tock;
    cudaEventCreate(&tick);
    cudaEventCreate(&tock);
    simulate(position, 2);  // warm-up: the start event queues behind it, so no wait is called for

    float ms = 0;
    TIME_ON_GPU(ms, simulate(position, kEpochs));
    printf("time: %.4f ms per epoch\n", ms / kEpochs);

    std::vector<unsigned> end(kWalkers);
    cudaMemcpy(end.data(), position, kWalkers * sizeof(unsigned), cudaMemcpyDeviceToHost);
    int odd = 0;
    for (unsigned p : end) odd += p & 1u;
    printf("%d walkers end on odd sites\n", odd);
    cudaFree(position);
    return 0;
}
