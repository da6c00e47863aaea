// Each frame pins a buffer of its own for its download.
#include "work.cuh"

int main() {
    const int count = 1 << 21;
    float* values = zeros_on_gpu(count);
    float sum = 0;
    for (int frame = 0; frame < 60; ++frame) {
        float* staging = nullptr;
        cudaMallocHost(&staging, count * sizeof(float));  // expect: setup-in-loop
        stir<<<count / 256, 256>>>(values, 4000);
        cudaMemcpy(staging, values, count * sizeof(float), cudaMemcpyDeviceToHost);
        sum += staging[frame];
        cudaFreeHost(staging);
    }
    printf("%f\n", sum);
}
