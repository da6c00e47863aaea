// Copies a state to a device checkpoint behind an event, but records the event before the kernel, not after it.
#include <cstdio>
#include <vector>

__global__ void evolve(unsigned *state, int generations) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned gene = i * 19u + 2u;
    for (int g = 0; g < generations; ++g) gene = (gene ^ (gene >> 11)) * 84589u + 45989u;
    state[i] = gene;
}

int main() {
    std::vector<unsigned> host(16384);
    const size_t bytes = host.size() * sizeof(unsigned);
    unsigned *state, *checkpoint;
    cudaMalloc(&state, bytes);
    cudaMalloc(&checkpoint, bytes);
    cudaStream_t compute, backup;
    cudaStreamCreate(&compute);
    cudaStreamCreate(&backup);
    cudaEvent_t evolved;
    cudaEventCreateWithFlags(&evolved, cudaEventDisableTiming);

    cudaEventRecord(evolved, compute);
    evolve<<<64, 256, 0, compute>>>(state, 1200000);
    cudaStreamWaitEvent(backup, evolved);
    cudaMemcpyAsync(checkpoint, state, bytes, cudaMemcpyDeviceToDevice, backup);  // expect: missing-sync

    cudaMemcpy(host.data(), state, bytes, cudaMemcpyDeviceToHost);
    unsigned long long fitness = 0;
    for (unsigned gene : host) fitness += gene >> 16;
    std::printf("result: %llu\n", fitness);
    cudaFree(state);
    cudaFree(checkpoint);
}
