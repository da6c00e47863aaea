// Reports upload, kernel and download times as laps of one running timer.
// expect: clean
#include <chrono>
#include <iostream>
#include <numeric>
#include <vector>

class LapTimer {
    using Clock = std::chrono::steady_clock;
    Clock::time_point mark_ = Clock::now();

public:
    double lap() {
        const auto previous = mark_;
        mark_ = Clock::now();
        return std::chrono::duration<double, std::milli>(mark_ - previous).count();
    }
};

__global__ void stretch_keys(unsigned *keys, int rounds) {
    unsigned &key = keys[blockIdx.x * blockDim.x + threadIdx.x];
    unsigned k = key;
    for (int r = 0; r < rounds; ++r) k = (k ^ (k >> 14)) * 40503u + 11u;
    key = k;
}

int main() {
    std::vector<unsigned> keys(32768);
    std::iota(keys.begin(), keys.end(), 1u);
    const size_t bytes = keys.size() * sizeof keys[0];
    unsigned *d_keys;
    cudaMalloc(&d_keys, bytes);
    cudaMemcpy(d_keys, keys.data(), bytes, cudaMemcpyHostToDevice);
    stretch_keys<<<128, 256>>>(d_keys, 1);
    cudaMemcpy(keys.data(), d_keys, bytes, cudaMemcpyDeviceToHost);

    LapTimer timer;
    cudaMemcpy(d_keys, keys.data(), bytes, cudaMemcpyHostToDevice);
    const double upload = timer.lap();
    stretch_keys<<<128, 256>>>(d_keys, 600000);
    cudaDeviceSynchronize();
    const double kernel = timer.lap();
    cudaMemcpy(keys.data(), d_keys, bytes, cudaMemcpyDeviceToHost);
    const double download = timer.lap();

    std::cout << "time: upload " << upload << " ms, kernel " << kernel << " ms, download " << download << " ms\n";
    std::cout << "result: " << std::accumulate(keys.begin(), keys.end(), 0ULL) << '\n';
    cudaFree(d_keys);
}
