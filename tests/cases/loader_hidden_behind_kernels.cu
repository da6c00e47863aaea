// Loads the next sample on the host while the GPU is busy with the last, so the GPU never runs dry.
// expect: clean
#include <chrono>
#include <cstdio>
#include <thread>

__global__ void learn(unsigned *weights, unsigned sample, long long cycles) {
    const long long t = clock64();
    while (clock64() - t < cycles) {}
    weights[blockIdx.x * blockDim.x + threadIdx.x] += sample ^ threadIdx.x;
}

static unsigned load_sample(int index) {
    std::this_thread::sleep_for(std::chrono::milliseconds(12));  // stands for a slow disk
    return index * 2654435761u >> 20;
}

int main() {
    const int count = 132 * 256;
    unsigned *weights, head[4];
    cudaMalloc(&weights, count * sizeof(unsigned));
    cudaMemset(weights, 0, count * sizeof(unsigned));

    for (int index = 0; index < 70; ++index) {
        const unsigned sample = load_sample(index);
        learn<<<count / 256, 256>>>(weights, sample, 38000000);
    }

    cudaMemcpy(head, weights, sizeof head, cudaMemcpyDeviceToHost);
    std::printf("result: %u\n", head[0] + head[3]);
    cudaFree(weights);
}
