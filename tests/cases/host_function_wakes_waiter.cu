// Waits for a stream through a host function and a condition variable, and times the round trip.
// expect: clean
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

class Gate {
    std::mutex mutex_;
    std::condition_variable opened_;
    bool open_ = false;

public:
    static void CUDART_CB open(void *self) {
        auto *gate = static_cast<Gate *>(self);
        std::lock_guard lock(gate->mutex_);
        gate->open_ = true;
        gate->opened_.notify_one();
    }
    bool pass() {
        std::unique_lock lock(mutex_);
        if (!opened_.wait_for(lock, std::chrono::seconds(10), [this] { return open_; })) return false;
        open_ = false;
        return true;
    }
};

__global__ void price(int *quotes, long long cycles) {
    for (const long long t = clock64(); clock64() - t < cycles;) {}
    quotes[threadIdx.x] = 100 + threadIdx.x % 17;
}

int main() {
    int *d_quotes, quotes[128];
    cudaMalloc(&d_quotes, sizeof quotes);
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    Gate gate;
    price<<<1, 128, 0, stream>>>(d_quotes, 0);
    cudaLaunchHostFunc(stream, Gate::open, &gate);
    if (!gate.pass()) return 1;

    const auto asked = std::chrono::steady_clock::now();
    price<<<1, 128, 0, stream>>>(d_quotes, 20000000);
    cudaLaunchHostFunc(stream, Gate::open, &gate);
    if (!gate.pass()) return 1;
    const auto answered = std::chrono::steady_clock::now();

    cudaMemcpy(quotes, d_quotes, sizeof quotes, cudaMemcpyDeviceToHost);
    std::printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(answered - asked).count());
    std::printf("result: %d\n", quotes[5] + quotes[127]);
    cudaFree(d_quotes);
}
