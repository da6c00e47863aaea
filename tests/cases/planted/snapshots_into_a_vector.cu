// Every step of a simulation is downloaded into ordinary memory.
#include "work.cuh"

int main() {
    const int count = 1 << 24;
    float* values = zeros_on_gpu(count);
    std::vector<float> snapshot(count);
    for (int step = 0; step < 30; ++step) {
        stir<<<count / 256, 256>>>(values, 1000);
        cudaMemcpy(snapshot.data(), values, count * sizeof(float), cudaMemcpyDeviceToHost);  // expect: pageable-copy
    }
    printf("%f\n", snapshot[0]);
}
