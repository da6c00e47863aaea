// Applies two filters over several passes, checking for errors after every kernel.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                                             \
    do {                                                                        \
        cudaError_t e_ = (call);                                                \
        if (e_ != cudaSuccess) {                                                \
            fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(e_)); \
            exit(1);                                                            \
        }                                                                       \
    } while (0)

__device__ void busy(long long cycles) {
    long long t = clock64();
    while (clock64() - t < cycles) {}
}

__global__ void brighten(unsigned *px, long long cycles) {
    busy(cycles);
    px[blockIdx.x * blockDim.x + threadIdx.x] += threadIdx.x;
}

__global__ void contrast(unsigned *px, long long cycles) {
    busy(cycles);
    px[blockIdx.x * blockDim.x + threadIdx.x] *= 3u;
}

int main() {
    const int n = 32768;
    std::vector<unsigned> pixels(n);
    unsigned *d_px;
    CHECK(cudaMalloc(&d_px, n * sizeof(unsigned)));
    CHECK(cudaMemset(d_px, 0, n * sizeof(unsigned)));
    brighten<<<n / 256, 256>>>(d_px, 0);
    contrast<<<n / 256, 256>>>(d_px, 0);
    CHECK(cudaDeviceSynchronize());

    auto t0 = std::chrono::steady_clock::now();
    for (int pass = 0; pass < 8; ++pass) {
        brighten<<<n / 256, 256>>>(d_px, 2200000);
        CHECK(cudaDeviceSynchronize());  // expect: redundant-sync
        contrast<<<n / 256, 256>>>(d_px, 2200000);
        CHECK(cudaDeviceSynchronize());  // expect: redundant-sync
    }
    CHECK(cudaMemcpy(pixels.data(), d_px, n * sizeof(unsigned), cudaMemcpyDeviceToHost));
    auto t1 = std::chrono::steady_clock::now();

    unsigned long long sum = 0;
    for (unsigned p : pixels) sum += p;
    printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(t1 - t0).count());
    printf("result: %llu\n", sum);
    CHECK(cudaFree(d_px));
    return 0;
}
