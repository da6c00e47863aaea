// Compares two variants with one pair of time variables. The first is awaited; the second is queried once.
#include <chrono>
#include <cstdio>

template <int Shift>
__global__ void variant(unsigned *out, int rounds) {
    unsigned v = threadIdx.x + 1;
    for (int r = 0; r < rounds; ++r) v = (v ^ (v >> Shift)) * 17405u + 10395331u;
    out[threadIdx.x] = v;
}

int main() {
    using namespace std::chrono;
    unsigned host[512], *out;
    cudaMalloc(&out, sizeof host);
    cudaLaunchConfig_t config = {};
    config.gridDim = 1;
    config.blockDim = 256;
    cudaStreamCreate(&config.stream);
    cudaLaunchKernelEx(&config, variant<7>, out, 1);
    cudaLaunchKernelEx(&config, variant<11>, out + 256, 1);
    cudaStreamSynchronize(config.stream);

    auto start = steady_clock::now();
    cudaLaunchKernelEx(&config, variant<7>, out, 900000);
    cudaStreamSynchronize(config.stream);
    auto stop = steady_clock::now();
    std::printf("time: old %.3f ms\n", duration<double, std::milli>(stop - start).count());

    start = steady_clock::now();
    cudaLaunchKernelEx(&config, variant<11>, out + 256, 900000);
    cudaStreamQuery(config.stream);
    stop = steady_clock::now();  // expect: timer-misses-gpu-work
    std::printf("time: new %.3f ms\n", duration<double, std::milli>(stop - start).count());

    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    std::printf("result: %u %u\n", host[0], host[256]);
    cudaFree(out);
}
