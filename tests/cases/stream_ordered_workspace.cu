// Gives every batch a workspace from the stream-ordered allocator and frees it without waiting.
// expect: clean
#include <cstdio>
#include <vector>

template <typename T>
class Workspace {
    T *data_ = nullptr;
    cudaStream_t stream_;

public:
    Workspace(size_t count, cudaStream_t stream) : stream_(stream) {
        cudaMallocAsync(&data_, count * sizeof(T), stream);
    }
    Workspace(const Workspace &) = delete;
    ~Workspace() { cudaFreeAsync(data_, stream_); }
    T *get() const { return data_; }
};

__global__ void expand(unsigned *work, unsigned batch, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, w = i * 5u + batch;
    for (int r = 0; r < rounds; ++r) w = (w ^ (w >> 15)) * 1140671485u + 12820163u;
    work[i] = w;
}

__global__ void fold(const unsigned *work, unsigned *total) {
    atomicAdd(total, work[blockIdx.x * blockDim.x + threadIdx.x] >> 24);
}

int main() {
    constexpr int kBatches = 8, kLength = 16384;
    std::vector<unsigned> totals(kBatches);
    unsigned *d_totals;
    cudaMalloc(&d_totals, kBatches * sizeof(unsigned));
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMemsetAsync(d_totals, 0, kBatches * sizeof(unsigned), stream);

    for (int batch = 0; batch < kBatches; ++batch) {
        Workspace<unsigned> work(kLength, stream);
        expand<<<kLength / 256, 256, 0, stream>>>(work.get(), batch, 500000);
        fold<<<kLength / 256, 256, 0, stream>>>(work.get(), d_totals + batch);
    }

    cudaMemcpy(totals.data(), d_totals, kBatches * sizeof(unsigned), cudaMemcpyDeviceToHost);
    std::printf("result: %u %u\n", totals.front(), totals.back());
    cudaFree(d_totals);
}
