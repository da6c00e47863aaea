// Waits on an event after uploading pinned coefficients that the host never touches again.
// needs: --watch-memory
#include <cstdio>

constexpr int kTerms = 4096, kPoints = 16384;

__global__ void horner(const unsigned *coeff, unsigned *y, int passes) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, acc = 0;
    for (int p = 0; p < passes; ++p)
        for (int t = 0; t < kTerms; ++t) acc = acc * x + coeff[t];
    y[x] = acc;
}

class Polynomial {
public:
    explicit Polynomial(cudaStream_t stream) : stream_(stream) {
        cudaMallocHost(&host_, kTerms * sizeof(unsigned));
        cudaMalloc(&device_, kTerms * sizeof(unsigned));
        cudaEventCreateWithFlags(&loaded_, cudaEventDisableTiming);
        for (int t = 0; t < kTerms; ++t) host_[t] = 3 * t + 1;
    }
    ~Polynomial() {
        cudaEventDestroy(loaded_);
        cudaFree(device_);
        cudaFreeHost(host_);
    }
    void load() {
        cudaMemcpyAsync(device_, host_, kTerms * sizeof(unsigned), cudaMemcpyHostToDevice, stream_);
        cudaEventRecord(loaded_, stream_);
        cudaEventSynchronize(loaded_);  // expect: redundant-sync
    }
    void evaluate(unsigned *y) { horner<<<kPoints / 128, 128, 0, stream_>>>(device_, y, 40); }

private:
    cudaStream_t stream_;
    cudaEvent_t loaded_;
    unsigned *host_, *device_;
};

int main() {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    unsigned *y, *d_y;
    cudaMallocHost(&y, kPoints * sizeof(unsigned));
    cudaMalloc(&d_y, kPoints * sizeof(unsigned));
    Polynomial poly(stream);

    poly.load();
    poly.evaluate(d_y);
    cudaMemcpyAsync(y, d_y, kPoints * sizeof(unsigned), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);

    unsigned check = 0;
    for (int i = 0; i < kPoints; ++i) check = check * 33u + y[i];
    printf("check %u\n", check);
    cudaFree(d_y);
    cudaFreeHost(y);
    return 0;
}
