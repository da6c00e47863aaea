// Thins a population until few survive, reading the count from a __managed__ variable after each wait.
// expect: clean
#include <cstdio>
#include <vector>

__managed__ int survivors;

__global__ void cull(unsigned char *alive, unsigned generation, int rounds) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned luck = i * 977u + generation;
    for (int r = 0; r < rounds; ++r) luck = (luck ^ (luck >> 13)) * 1597334677u + 3u;
    if (luck >> 31) alive[i] = 0;
    if (alive[i]) atomicAdd(&survivors, 1);
}

int main() {
    const int population = 8192;
    unsigned char *alive;
    cudaMalloc(&alive, population);
    cudaMemset(alive, 1, population);

    int generation = 0;
    for (; generation < 12; ++generation) {
        survivors = 0;
        cull<<<population / 256, 256>>>(alive, generation, 350000);
        cudaDeviceSynchronize();
        if (survivors < 100) break;
    }

    std::vector<unsigned char> host(population);
    cudaMemcpy(host.data(), alive, population, cudaMemcpyDeviceToHost);
    int counted = 0;
    for (unsigned char a : host) counted += a;
    std::printf("result: %d left after generation %d\n", counted, generation);
    cudaFree(alive);
}
