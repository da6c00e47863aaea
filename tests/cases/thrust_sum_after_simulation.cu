// Simulates payoffs with a kernel, then times only the Thrust reduction that adds them up.
#include <thrust/device_ptr.h>
#include <thrust/reduce.h>
#include <sys/time.h>
#include <cstdio>

static double wall_ms() {
    timeval now;
    gettimeofday(&now, nullptr);
    return now.tv_sec * 1e3 + now.tv_usec * 1e-3;
}

__global__ void simulate_paths(int *payoff, int days) {
    const unsigned path = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned noise = path + 99u;
    for (int d = 0; d < days; ++d) noise = (noise ^ (noise >> 15)) * 1812433253u + d;
    payoff[path] = noise >> 23;
}

int main() {
    const int paths = 32768;
    int *raw;
    cudaMalloc(&raw, paths * sizeof(int));
    const thrust::device_ptr<int> payoff(raw);
    simulate_paths<<<paths / 256, 256>>>(raw, 1);
    const int trial = thrust::reduce(payoff, payoff + paths);

    simulate_paths<<<paths / 256, 256>>>(raw, 3000000);
    const double before = wall_ms();  // expect: timer-includes-earlier-work
    const int total = thrust::reduce(payoff, payoff + paths);
    const double after = wall_ms();

    std::printf("time: reduction %.3f ms\n", after - before);
    std::printf("result: %d %d\n", trial, total);
    cudaFree(raw);
}
