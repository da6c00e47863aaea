// Waits needlessly between two kernels, then asks for more dynamic shared memory than a launch may have.
#include <cstdio>
#include <vector>

const int N = 32768, BLOCK = 256;

__global__ void seed(unsigned *data, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, v = i;
    for (int r = 0; r < rounds; r++) v = (v ^ (v >> 12)) * 16807u + 11u;
    data[i] = v;
}

__global__ void quantise(unsigned *data) { data[blockIdx.x * blockDim.x + threadIdx.x] >>= 24; }

__global__ void mirror_tiles(unsigned *data) {
    extern __shared__ unsigned tile[];
    unsigned *mine = data + blockIdx.x * blockDim.x;
    tile[threadIdx.x] = mine[threadIdx.x];
    __syncthreads();
    mine[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

int main() {
    const size_t bytes = N * sizeof(unsigned);
    unsigned *data;
    cudaMalloc(&data, bytes);

    seed<<<N / BLOCK, BLOCK>>>(data, 300000);
    cudaDeviceSynchronize();  // expect: redundant-sync
    quantise<<<N / BLOCK, BLOCK>>>(data);
    mirror_tiles<<<N / BLOCK, BLOCK, bytes>>>(data);  // expect: launch-failed

    std::vector<unsigned> image(N);
    cudaMemcpy(image.data(), data, bytes, cudaMemcpyDeviceToHost);
    unsigned weighted = 0;
    for (int i = 0; i < N; i++) weighted += image[i] * (i % 7);
    printf("image %u\n", weighted);
    cudaFree(data);
    return 0;
}
