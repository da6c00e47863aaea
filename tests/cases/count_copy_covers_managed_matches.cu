// A plain copy of a counter is the only wait before managed results from an ordinary stream are read, and suffices.
// expect: clean
// needs: --watch-memory
#include <algorithm>
#include <cstdio>

constexpr int kCandidates = 16384;

__global__ void search(unsigned *matches, int *count, unsigned base, int rounds) {
    unsigned nonce = base + blockIdx.x * blockDim.x + threadIdx.x, h = nonce;
    for (int r = 0; r < rounds; ++r) h = (h ^ (h >> 15)) * 739982445u + 9u;
    if (h >> 28 == 0) matches[atomicAdd(count, 1)] = nonce;
}

int main() {
    unsigned *matches;
    int *d_count;
    cudaMallocManaged(&matches, kCandidates * sizeof(unsigned));
    cudaMalloc(&d_count, sizeof(int));
    cudaStream_t miner;
    cudaStreamCreate(&miner);

    for (unsigned round = 0; round < 4; ++round) {
        cudaMemsetAsync(d_count, 0, sizeof(int), miner);
        search<<<kCandidates / 128, 128, 0, miner>>>(matches, d_count, round * kCandidates, 250000);
        int count = 0;
        cudaMemcpy(&count, d_count, sizeof count, cudaMemcpyDeviceToHost);
        std::sort(matches, matches + count);
        printf("round %u: %d matches, lowest %u\n", round, count, count ? matches[0] : 0u);
    }

    cudaStreamDestroy(miner);
    cudaFree(d_count);
    cudaFree(matches);
    return 0;
}
