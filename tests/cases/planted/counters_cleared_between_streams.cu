// Four streams could overlap, but a memset on the default stream stands between each two of their kernels.
#include "work.cuh"

int main() {
    const int part = 16 * 256;
    float* values = zeros_on_gpu(4 * part);
    float* counters = zeros_on_gpu(64);
    cudaStream_t streams[4];
    for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
    for (int batch = 0; batch < 40; ++batch) {
        for (int lane = 0; lane < 4; ++lane) {
            cudaMemsetAsync(counters + lane * 16, 0, 16 * sizeof(float));  // expect: default-stream-serialises
            stir<<<part / 256, 256, 0, streams[lane]>>>(values + lane * part, 200'000);
        }
    }
    print_first(values);
}
