// The host computes a reference from a managed input while the kernel reads it too, then waits before comparing.
// expect: clean
// needs: --watch-memory
#include <cstdio>
#include <vector>

constexpr int kKeys = 8192, kRounds = 200000, kStride = 512;

__host__ __device__ unsigned stretch(unsigned key) {
    for (int r = 0; r < kRounds; ++r) key = (key ^ (key >> 14)) * 2654435761u + r;
    return key;
}

__global__ void stretch_all(const unsigned *keys, unsigned *hashes) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    hashes[i] = stretch(keys[i]);
}

int main() {
    unsigned *keys, *hashes;
    cudaMallocManaged(&keys, kKeys * sizeof(unsigned));
    cudaMallocManaged(&hashes, kKeys * sizeof(unsigned));
    for (int i = 0; i < kKeys; ++i) keys[i] = 17u * i + 5u;

    stretch_all<<<kKeys / 128, 128>>>(keys, hashes);
    std::vector<unsigned> reference;
    for (int i = 0; i < kKeys; i += kStride) reference.push_back(stretch(keys[i]));
    cudaDeviceSynchronize();

    int wrong = 0;
    for (size_t k = 0; k < reference.size(); ++k) wrong += hashes[k * kStride] != reference[k];
    printf("%d of %zu samples differ\n", wrong, reference.size());
    cudaFree(keys);
    cudaFree(hashes);
    return wrong != 0;
}
