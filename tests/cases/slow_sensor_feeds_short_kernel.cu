// Feeds a kernel of two milliseconds from a source that takes fifteen to deliver each reading.
#include <chrono>
#include <cstdio>
#include <thread>

struct Sensor {
    unsigned state = 1;
    unsigned read() {
        std::this_thread::sleep_for(std::chrono::milliseconds(15));  // expect: gpu-starved
        return (state = state * 1103515245u + 12345u) >> 22;
    }
};

__global__ void integrate(unsigned *map, unsigned reading, long long cycles) {
    const long long t = clock64();
    while (clock64() - t < cycles) {}
    map[blockIdx.x * blockDim.x + threadIdx.x] += reading + threadIdx.x;
}

int main() {
    const int cells = 132 * 256;
    unsigned *map, corner;
    cudaMalloc(&map, cells * sizeof(unsigned));
    cudaMemset(map, 0, cells * sizeof(unsigned));
    Sensor sensor;

    for (int scan = 0; scan < 100; ++scan) {
        integrate<<<cells / 256, 256>>>(map, sensor.read(), 3600000);  // unsampled: gpu-starved
    }

    cudaMemcpy(&corner, map + cells - 1, sizeof corner, cudaMemcpyDeviceToHost);
    std::printf("result: %u\n", corner);
    cudaFree(map);
}
