// expect: clean
// The pages are prefetched.
#include <chrono>
#include <cstdio>
#include <vector>

static double seconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

__global__ void halve(float *v) { v[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f; }

int main() {
    const int n = 1 << 23;
    float *scratch, *values;
    cudaMalloc(&scratch, 256 * sizeof(float));
    halve<<<1, 256>>>(scratch);
    cudaMallocManaged(&values, n * sizeof(float));
    for (int i = 0; i < n; ++i) values[i] = 8;
    cudaMemPrefetchAsync(values, n * sizeof(float), {cudaMemLocationTypeDevice, 0}, 0);
    cudaDeviceSynchronize();

    double a = seconds();
    halve<<<n / 256, 256>>>(values);
    cudaDeviceSynchronize();
    double b = seconds();
    halve<<<n / 256, 256>>>(values);
    cudaDeviceSynchronize();
    double c = seconds();
    printf("time: first %.3f ms, again %.3f ms\n", (b - a) * 1e3, (c - b) * 1e3);
    printf("result: %g\n", values[n - 1]);
    return 0;
}
