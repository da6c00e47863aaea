// A benchmark helper warms up ten times, then times five repeats of the same call.
#include <chrono>
#include <cstdio>

__global__ void checksum(unsigned *sums, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, crc = ~i;
    for (int r = 0; r < rounds; ++r) crc = (crc >> 1) ^ (0xedb88320u & -(crc & 1u));
    sums[i] = crc;
}

template <typename F>
double mean_ms(int warm_ups, int repeats, F &&call) {
    for (int i = 0; i < warm_ups; ++i) call();
    const auto t0 = std::chrono::steady_clock::now();  // expect: timer-includes-earlier-work
    for (int i = 0; i < repeats; ++i) call();
    cudaDeviceSynchronize();
    const auto t1 = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::milli>(t1 - t0).count() / repeats;
}

int main() {
    const int n = 16384;
    unsigned *sums, first;
    cudaMalloc(&sums, n * sizeof(unsigned));

    const double ms = mean_ms(10, 5, [=] { checksum<<<n / 256, 256>>>(sums, 400000); });

    cudaMemcpy(&first, sums, sizeof first, cudaMemcpyDeviceToHost);
    std::printf("time: %.3f ms a call\n", ms);
    std::printf("result: %u\n", first);
    cudaFree(sums);
}
