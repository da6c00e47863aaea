// An event follows the first of two downloads into registered memory, yet the host reads both after waiting on it.
// needs: --watch-memory
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

const int N = 8192;
const size_t BYTES = N * sizeof(unsigned);

__global__ void trace(unsigned *plane, unsigned seed, int bounces) {
    unsigned p = blockIdx.x * blockDim.x + threadIdx.x, ray = p + seed;
    for (int b = 0; b < bounces; b++) ray = (ray ^ (ray >> 9)) * 1103515245u + 12345u;
    plane[p] = ray >> 24;
}

static unsigned *registered_plane() {
    void *p = aligned_alloc(4096, BYTES);
    if (!p || cudaHostRegister(p, BYTES, cudaHostRegisterDefault) != cudaSuccess) exit(1);
    return static_cast<unsigned *>(p);
}

int main() {
    unsigned *depth = registered_plane(), *colour = registered_plane();
    unsigned *d_depth, *d_colour;
    cudaMalloc(&d_depth, BYTES);
    cudaMalloc(&d_colour, BYTES);
    cudaStream_t s;
    cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
    cudaEvent_t ready;
    cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);

    trace<<<N / 64, 64, 0, s>>>(d_depth, 1, 200000);
    cudaMemcpyAsync(depth, d_depth, BYTES, cudaMemcpyDeviceToHost, s);
    cudaEventRecord(ready, s);
    trace<<<N / 64, 64, 0, s>>>(d_colour, 99991, 2000000);
    cudaMemcpyAsync(colour, d_colour, BYTES, cudaMemcpyDeviceToHost, s);

    cudaEventSynchronize(ready);
    unsigned depth_sum = 0;
    for (int p = 0; p < N; p++) depth_sum += depth[p];
    printf("depth %u\n", depth_sum);
    printf("time: racy centre pixel %u\n", colour[N / 2]);  // expect: missing-sync

    cudaStreamSynchronize(s);
    unsigned colour_sum = 0;
    for (int p = 0; p < N; p++) colour_sum += colour[p];
    printf("colour %u\n", colour_sum);
    for (unsigned *plane : {depth, colour}) {
        cudaHostUnregister(plane);
        free(plane);
    }
    cudaFree(d_depth);
    cudaFree(d_colour);
    return 0;
}
