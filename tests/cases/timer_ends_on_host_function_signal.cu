// A timer stops only after a host function, queued behind the kernel, has signalled a condition variable.
// expect: clean
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

class Doorbell {
    std::mutex mutex_;
    std::condition_variable rung_;
    bool pending_ = false;

public:
    static void CUDART_CB ring(void *self) {
        Doorbell *bell = static_cast<Doorbell *>(self);
        std::lock_guard<std::mutex> lock(bell->mutex_);
        bell->pending_ = true;
        bell->rung_.notify_one();
    }
    void wait() {
        std::unique_lock<std::mutex> lock(mutex_);
        rung_.wait(lock, [this] { return pending_; });
        pending_ = false;
    }
};

__global__ void encode(unsigned *blocks, int effort) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, v = i;
    for (int e = 0; e < effort; ++e) v = (v ^ (v >> 7)) * 1103515245u + 31u;
    blocks[i] = v;
}

int main() {
    const int n = 16384;
    unsigned *blocks;
    cudaMalloc(&blocks, n * sizeof(unsigned));
    cudaStream_t s;
    cudaStreamCreate(&s);
    Doorbell bell;
    auto run_job = [&](int effort) {
        encode<<<n / 128, 128, 0, s>>>(blocks, effort);
        if (cudaLaunchHostFunc(s, Doorbell::ring, &bell) != cudaSuccess) return false;
        bell.wait();
        return true;
    };
    if (!run_job(1)) return 1;

    auto start = std::chrono::steady_clock::now();
    if (!run_job(1500000)) return 1;
    auto stop = std::chrono::steady_clock::now();
    printf("time: job %.3f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());

    unsigned last;
    cudaMemcpy(&last, blocks + n - 1, sizeof last, cudaMemcpyDeviceToHost);
    printf("last block %u\n", last);
    cudaStreamDestroy(s);
    cudaFree(blocks);
    return 0;
}
