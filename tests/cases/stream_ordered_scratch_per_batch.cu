// Allocates and frees scratch memory for every batch with the stream-ordered allocator, which never waits.
// expect: clean
#include <cstdio>
#include <vector>

constexpr int kItems = 16384;

struct Scratch {
    unsigned *data = nullptr;
    cudaStream_t stream;
    explicit Scratch(cudaStream_t s) : stream(s) { cudaMallocAsync(&data, kItems * sizeof(unsigned), stream); }
    ~Scratch() { cudaFreeAsync(data, stream); }
    Scratch(const Scratch &) = delete;
};

__global__ void expand(unsigned *scratch, unsigned batch, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, v = batch * kItems + i;
    for (int r = 0; r < rounds; ++r) v = (v ^ (v >> 10)) * 279470273u + 23u;
    scratch[i] = v;
}

__global__ void fold(const unsigned *scratch, unsigned *scores) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    scores[i] += scratch[kItems - 1 - i] % 101u;
}

int main() {
    unsigned *d_scores;
    cudaMalloc(&d_scores, kItems * sizeof(unsigned));
    cudaStream_t s;
    cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
    cudaMemsetAsync(d_scores, 0, kItems * sizeof(unsigned), s);

    for (unsigned batch = 0; batch < 8; ++batch) {
        Scratch scratch(s);
        expand<<<kItems / 128, 128, 0, s>>>(scratch.data, batch, 400000);
        fold<<<kItems / 128, 128, 0, s>>>(scratch.data, d_scores);
    }
    cudaStreamSynchronize(s);  // the plain copy below does not wait for a non-blocking stream

    std::vector<unsigned> scores(kItems);
    cudaMemcpy(scores.data(), d_scores, kItems * sizeof(unsigned), cudaMemcpyDeviceToHost);
    unsigned total = 0;
    for (unsigned v : scores) total += v;
    printf("total score %u\n", total);
    cudaStreamDestroy(s);
    cudaFree(d_scores);
    return 0;
}
