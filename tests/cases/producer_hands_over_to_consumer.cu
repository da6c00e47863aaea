// One thread decodes packets and waits before it announces each; another thread sums them on its own stream.
// expect: clean
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>

constexpr int kPackets = 5, kWords = 256;

__global__ void decode(int *packet, int number, long long cycles) {
    const long long t0 = clock64();
    while (clock64() - t0 < cycles) {}
    packet[threadIdx.x] = number * 1000 + threadIdx.x;
}

__global__ void tally(const int *packet, int *sum) { atomicAdd(sum, packet[threadIdx.x]); }

int main() {
    int *packets, *d_sum, sum = 0, ready = 0;
    cudaMalloc(&packets, kPackets * kWords * sizeof(int));
    cudaMalloc(&d_sum, sizeof sum);
    cudaStream_t decoding, summing;
    cudaStreamCreateWithFlags(&decoding, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&summing, cudaStreamNonBlocking);
    std::mutex mutex;
    std::condition_variable announced;

    std::thread producer([&] {
        for (int p = 0; p < kPackets; ++p) {
            decode<<<1, kWords, 0, decoding>>>(packets + p * kWords, p, 7000000);
            cudaStreamSynchronize(decoding);
            std::lock_guard<std::mutex> lock(mutex);
            ready = p + 1;
            announced.notify_one();
        }
    });
    std::thread consumer([&] {
        cudaMemsetAsync(d_sum, 0, sizeof sum, summing);
        for (int p = 0; p < kPackets; ++p) {
            std::unique_lock<std::mutex> lock(mutex);
            announced.wait(lock, [&] { return ready > p; });
            lock.unlock();
            tally<<<1, kWords, 0, summing>>>(packets + p * kWords, d_sum);
        }
        cudaStreamSynchronize(summing);
    });
    producer.join();
    consumer.join();

    cudaMemcpy(&sum, d_sum, sizeof sum, cudaMemcpyDeviceToHost);
    std::printf("result: %d\n", sum);
    cudaFree(packets);
    cudaFree(d_sum);
}
