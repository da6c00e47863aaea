// A solver waits after each of its short kernels.
#include "work.cuh"

int main() {
    const int count = 1 << 20;
    float* values = zeros_on_gpu(count);
    for (int sweep = 0; sweep < 10'000; ++sweep) {
        stir<<<count / 256, 256>>>(values, 150);
        cudaDeviceSynchronize();  // expect: redundant-sync
    }
    print_first(values);
}
