// Times three threads that each launch a kernel on a stream of their own, and takes joining them for the end.
#include <array>
#include <chrono>
#include <cstdio>
#include <thread>

__global__ void replica(unsigned *spins, unsigned temperature, int sweeps) {
    unsigned s = temperature * 512u + threadIdx.x;
    for (int i = 0; i < sweeps; ++i) s = (s ^ (s >> 17)) * 3877u + 29573u;
    spins[threadIdx.x] = s;
}

int main() {
    constexpr int kReplicas = 3, kSpins = 128;
    std::array<unsigned, kReplicas * kSpins> host;
    std::array<cudaStream_t, kReplicas> streams;
    std::array<std::thread, kReplicas> threads;
    unsigned *spins;
    cudaMalloc(&spins, sizeof host);
    for (auto &stream : streams) cudaStreamCreate(&stream);
    for (int r = 0; r < kReplicas; ++r) replica<<<1, kSpins, 0, streams[r]>>>(spins + r * kSpins, r, 1);
    cudaDeviceSynchronize();

    const auto forked = std::chrono::steady_clock::now();
    for (int r = 0; r < kReplicas; ++r)
        threads[r] = std::thread([&, r] { replica<<<1, kSpins, 0, streams[r]>>>(spins + r * kSpins, r, 5000000); });
    for (auto &thread : threads) thread.join();
    const auto joined = std::chrono::steady_clock::now();  // expect: timer-misses-gpu-work

    cudaMemcpy(host.data(), spins, sizeof host, cudaMemcpyDeviceToHost);
    std::printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(joined - forked).count());
    std::printf("result: %u\n", host.front() ^ host.back());
    cudaFree(spins);
}
