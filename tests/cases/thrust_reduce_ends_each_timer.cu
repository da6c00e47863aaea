// Each timer ends with a Thrust reduction, whose hidden wait is exactly what makes the reading right.
// expect: clean
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <chrono>
#include <cstdio>

using Clock = std::chrono::steady_clock;
constexpr int kTrials = 16384;

__global__ void roll_dice(unsigned *sixes, unsigned seed, int rolls) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, rng = seed * kTrials + i, count = 0;
    for (int r = 0; r < rolls; ++r) {
        rng = (rng ^ (rng >> 16)) * 1664525u + 1013904223u;
        count += (rng >> 8) % 6u == 5u;
    }
    sixes[i] = count;
}

static unsigned long long experiment(unsigned *sixes, unsigned seed, int rolls) {
    roll_dice<<<kTrials / 128, 128>>>(sixes, seed, rolls);
    return thrust::reduce(thrust::device, sixes, sixes + kTrials, 0ull);
}

int main() {
    unsigned *sixes;
    cudaMalloc(&sixes, kTrials * sizeof(unsigned));
    printf("warm-up: %llu sixes\n", experiment(sixes, 0, 10));

    for (unsigned seed = 1; seed <= 5; ++seed) {
        Clock::time_point start = Clock::now();
        unsigned long long total = experiment(sixes, seed, 500000);
        Clock::time_point stop = Clock::now();
        printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
        printf("seed %u: %llu sixes\n", seed, total);
    }
    cudaFree(sixes);
    return 0;
}
