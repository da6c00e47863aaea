// A helper thread waits for the end of a two-stream event chain; the main thread then reads both mapped outputs.
// expect: clean
// needs: --watch-memory
#include <cstdio>
#include <future>
#include <numeric>

constexpr int kVoxels = 8192;

__global__ void density(unsigned *out, int octaves) {
    unsigned v = blockIdx.x * blockDim.x + threadIdx.x, noise = v;
    for (int o = 0; o < octaves; ++o) noise = (noise ^ (noise >> 8)) * 1812433253u + 1u;
    out[v] = noise >> 22;
}

__global__ void threshold(const unsigned *in, unsigned *solid) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    solid[v] = in[v] > 600u;
}

int main() {
    unsigned *field, *solid;
    cudaHostAlloc(&field, kVoxels * sizeof(unsigned), cudaHostAllocMapped);
    cudaHostAlloc(&solid, kVoxels * sizeof(unsigned), cudaHostAllocMapped);
    cudaStream_t first, second;
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEvent_t generated, done;
    cudaEventCreateWithFlags(&generated, cudaEventDisableTiming);
    cudaEventCreateWithFlags(&done, cudaEventDisableTiming | cudaEventBlockingSync);

    density<<<kVoxels / 128, 128, 0, first>>>(field, 800000);
    cudaEventRecord(generated, first);
    cudaStreamWaitEvent(second, generated, 0);
    threshold<<<kVoxels / 128, 128, 0, second>>>(field, solid);
    cudaEventRecord(done, second);

    auto status = std::async(std::launch::async, [done] { return cudaEventSynchronize(done); });
    if (status.get() != cudaSuccess) return 1;

    printf("mass %u\n", std::accumulate(field, field + kVoxels, 0u));
    printf("solid voxels %u\n", std::accumulate(solid, solid + kVoxels, 0u));
    cudaFreeHost(field);
    cudaFreeHost(solid);
    return 0;
}
