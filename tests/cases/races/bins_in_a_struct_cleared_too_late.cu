// The kernel gets its buffers in a struct, and one of them is cleared in the default stream.
#include <cstdio>

struct Histogram {
    unsigned *bins;
    int count;
};

__global__ void tally(Histogram histogram) {
    atomicAdd(&histogram.bins[histogram.count - 1 - (blockIdx.x * blockDim.x + threadIdx.x)], 1u);
}

int main() {
    Histogram histogram{nullptr, 1 << 26};
    cudaMalloc(&histogram.bins, histogram.count * sizeof(unsigned));
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    for (int frame = 0; frame < 10; ++frame) {
        cudaMemset(histogram.bins, 0, histogram.count * sizeof(unsigned));
        tally<<<histogram.count / 256, 256, 0, stream>>>(histogram);  // expect: missing-sync
        cudaDeviceSynchronize();
    }
    printf("result: 10 frames\n");
}
