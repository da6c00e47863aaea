// An uploader refills its only pinned staging buffer while the previous upload may still be reading it.
// needs: --watch-memory
#include <cstdio>
#include <numeric>
#include <vector>

constexpr int kCount = 16384;
constexpr size_t kBytes = kCount * sizeof(unsigned);

__global__ void absorb(const unsigned *block, unsigned *state, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned s = state[i] ^ block[i];
    for (int r = 0; r < rounds; ++r) s = (s ^ (s >> 11)) * 747796405u + 3u;
    state[i] = s;
}

struct Uploader {
    unsigned *staging, *device;
    cudaStream_t stream;

    void send(unsigned first) {
        std::iota(staging, staging + kCount, first);  // expect: missing-sync
        cudaMemcpyAsync(device, staging, kBytes, cudaMemcpyHostToDevice, stream);
    }
};

int main() {
    Uploader up;
    unsigned *state;
    cudaMallocHost(&up.staging, kBytes);
    cudaMalloc(&up.device, kBytes);
    cudaMalloc(&state, kBytes);
    cudaStreamCreate(&up.stream);
    cudaMemsetAsync(state, 0, kBytes, up.stream);

    int sent = 0;
    for (; sent < 5; ++sent) {
        up.send(sent * 100000u);
        absorb<<<kCount / 128, 128, 0, up.stream>>>(up.device, state, 400000);
    }

    std::vector<unsigned> digest(kCount);
    cudaMemcpy(digest.data(), state, kBytes, cudaMemcpyDeviceToHost);
    printf("time: racy digest %u\n", std::accumulate(digest.begin(), digest.end(), 0u));
    printf("sent %d blocks\n", sent);
    cudaFree(state);
    cudaFree(up.device);
    cudaFreeHost(up.staging);
    return 0;
}
