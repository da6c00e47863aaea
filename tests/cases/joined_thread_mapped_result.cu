// Joining the thread that launched a kernel is mistaken for waiting for the kernel's mapped output.
// needs: --watch-memory
#include <cstdio>
#include <thread>

constexpr int kOptions = 16384;

__global__ void price(unsigned *cents, int paths) {
    unsigned option = blockIdx.x * blockDim.x + threadIdx.x, rng = option + 1, payoff = 0;
    for (int p = 0; p < paths; ++p) {
        rng ^= rng << 13;
        rng ^= rng >> 17;
        rng ^= rng << 5;
        payoff += rng & 255u;
    }
    cents[option] = payoff / paths;
}

int main() {
    unsigned *cents, *cents_on_device;
    cudaHostAlloc(&cents, kOptions * sizeof(unsigned), cudaHostAllocMapped);
    cudaHostGetDevicePointer(&cents_on_device, cents, 0);
    for (int i = 0; i < kOptions; ++i) cents[i] = 0;
    cudaStream_t stream;
    cudaStreamCreate(&stream);

    std::thread pricer([=] { price<<<kOptions / 128, 128, 0, stream>>>(cents_on_device, 1500000); });
    pricer.join();
    printf("time: racy quote %u\n", cents[4242]);  // expect: missing-sync

    cudaStreamSynchronize(stream);
    unsigned long long book = 0;
    for (int i = 0; i < kOptions; ++i) book += cents[i];
    printf("book value %llu\n", book);
    cudaStreamDestroy(stream);
    cudaFreeHost(cents);
    return 0;
}
