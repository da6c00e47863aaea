// Sets coefficients in constant memory, runs a filter and fetches a device symbol, each under a timing macro.
// expect: clean
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <time.h>

#define TIMED(label, ...)                                                                                    \
    do {                                                                                                     \
        struct timespec a_, b_;                                                                              \
        nvtxRangePushA(label);                                                                               \
        clock_gettime(CLOCK_MONOTONIC, &a_);                                                                 \
        __VA_ARGS__;                                                                                         \
        clock_gettime(CLOCK_MONOTONIC, &b_);                                                                 \
        nvtxRangePop();                                                                                      \
        printf("time: %s %ld ns\n", label, (b_.tv_sec - a_.tv_sec) * 1000000000L + b_.tv_nsec - a_.tv_nsec); \
    } while (0)

__constant__ unsigned taps[4];
__device__ unsigned energy;

__global__ void filter(int length) {
    unsigned y = blockIdx.x * blockDim.x + threadIdx.x;
    for (int k = 0; k < length; k++) y = (y ^ (y >> 9)) * taps[k & 3] + 1u;
    atomicAdd(&energy, y >> 22);
}

static unsigned filter_and_fetch(int length) {
    unsigned value;
    filter<<<32, 128>>>(length);
    cudaMemcpyFromSymbol(&value, energy, sizeof value);
    return value;
}

int main(void) {
    const unsigned low[4] = {3, 5, 7, 9}, high[4] = {101, 103, 107, 109};
    cudaMemcpyToSymbol(taps, low, sizeof low);
    unsigned total = filter_and_fetch(4);

    TIMED("low", total += filter_and_fetch(500000));
    TIMED("retune", cudaMemcpyToSymbol(taps, high, sizeof high));
    TIMED("high", total += filter_and_fetch(500000));

    printf("result: %u\n", total);
    return 0;
}
