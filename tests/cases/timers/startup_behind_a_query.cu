// CUB asks the driver about a kernel before it launches it, and that question loads the code. The mean of 30 is printed.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <cstdio>
#include <vector>

int main() {
    const std::vector<unsigned> zeros(1 << 20);
    thrust::device_vector<unsigned> keys = zeros;
    cudaEvent_t before, after;
    cudaEventCreate(&before);
    cudaEventCreate(&after);
    float sum = 0;
    for (int run = 0; run < 30; ++run) {
        cudaEventRecord(before);                 // expect: timer-includes-startup
        thrust::sort(keys.begin(), keys.end());  // expect: setup-in-loop
        cudaEventRecord(after);
        cudaEventSynchronize(after);
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, before, after);
        sum += milliseconds;
    }
    printf("time: mean %.3f ms\n", sum / 30);
    printf("result: %u\n", static_cast<unsigned>(keys[0]));
}
