// A checkpoint uses plain cudaMemcpy, which does not wait for the non-blocking stream that updates the weights.
#include <cstdio>
#include <vector>

constexpr int kWeights = 16384;
constexpr size_t kBytes = kWeights * sizeof(unsigned);

__global__ void update(unsigned *weights, int batch) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, w = weights[i] + i;
    for (int b = 0; b < batch; ++b) w = (w ^ (w >> 11)) * 1566083941u + 1u;
    weights[i] = w;
}

static std::vector<unsigned> checkpoint(const unsigned *weights) {
    std::vector<unsigned> saved(kWeights);
    cudaMemcpy(saved.data(), weights, kBytes, cudaMemcpyDeviceToHost);  // expect: missing-sync
    return saved;
}

int main() {
    unsigned *weights;
    cudaMalloc(&weights, kBytes);
    cudaStream_t training;
    cudaStreamCreateWithFlags(&training, cudaStreamNonBlocking);
    cudaMemsetAsync(weights, 0, kBytes, training);

    for (int step = 1; step <= 6; ++step) {
        update<<<kWeights / 128, 128, 0, training>>>(weights, 400000);
        if (step % 2 == 0) printf("time: racy checkpoint %u\n", checkpoint(weights)[100]);
    }

    cudaStreamSynchronize(training);
    std::vector<unsigned> trained(kWeights);
    cudaMemcpy(trained.data(), weights, kBytes, cudaMemcpyDeviceToHost);
    printf("trained weight %u\n", trained[100]);
    cudaStreamDestroy(training);
    cudaFree(weights);
    return 0;
}
