// A benchmark helper starts its clock while its warm-up launches are still queued.
#include <time.h>
#include <cstdio>
#include <vector>

template <class Body>
double average_ms(int warmups, int repeats, Body body) {
    for (int i = 0; i < warmups; ++i) body();
    timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);  // expect: timer-includes-earlier-work
    for (int i = 0; i < repeats; ++i) body();
    cudaDeviceSynchronize();
    clock_gettime(CLOCK_MONOTONIC, &to);
    return ((to.tv_sec - from.tv_sec) * 1e3 + (to.tv_nsec - from.tv_nsec) * 1e-6) / repeats;
}

__global__ void crc_stream(unsigned *crc, int bits) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, c = ~i;
    for (int b = 0; b < bits; ++b) c = (c >> 1) ^ (0xEDB88320u & (0u - (c & 1u)));
    crc[i] = c;
}

int main() {
    const int n = 16384;
    unsigned *d_crc;
    cudaMalloc(&d_crc, n * sizeof(unsigned));

    double ms = average_ms(5, 3, [&] { crc_stream<<<n / 128, 128>>>(d_crc, 600000); });
    printf("time: %.3f ms per call\n", ms);

    std::vector<unsigned> crc(n);
    cudaMemcpy(crc.data(), d_crc, n * sizeof(unsigned), cudaMemcpyDeviceToHost);
    printf("crc %08x %08x\n", crc[0], crc[n - 1]);
    cudaFree(d_crc);
    return 0;
}
