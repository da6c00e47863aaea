// expect: clean
// Each tally is on its own kernel's stream.
#include <chrono>
#include <cstdio>

__global__ void iterate(float *data, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = 0;
    for (int r = 0; r < rounds; r++) v = v * 0.5f + 1.0f;
    data[i] = v;
}

__global__ void tally(int *count) { atomicAdd(count, 1); }

int main() {
    const int lanes = 8, n = 16 * 256;
    cudaStream_t streams[lanes];
    float *data[lanes];
    int *count;
    cudaMalloc(&count, sizeof(int));
    cudaMemset(count, 0, sizeof(int));
    for (int s = 0; s < lanes; s++) {
        cudaStreamCreate(&streams[s]);
        cudaMalloc(&data[s], n * sizeof(float));
    }
    iterate<<<16, 256>>>(data[0], 1);
    tally<<<1, 1>>>(count);
    cudaDeviceSynchronize();

    auto from = std::chrono::steady_clock::now();
    for (int s = 0; s < lanes; s++) {
        iterate<<<16, 256, 0, streams[s]>>>(data[s], 1000000);
        tally<<<1, 1, 0, streams[s]>>>(count);
    }
    cudaDeviceSynchronize();
    std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - from;

    int total;
    cudaMemcpy(&total, count, sizeof total, cudaMemcpyDeviceToHost);
    printf("time: %.2f ms\n", spent.count());
    printf("result: %d\n", total);
}
