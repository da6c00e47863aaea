// Compares a CPU and a GPU version of one function. The GPU version makes the program's first CUDA call.
#include <chrono>
#include <iostream>
#include <vector>

__global__ void weigh_kernel(int *v) { v[blockIdx.x * blockDim.x + threadIdx.x] *= threadIdx.x; }

void weigh_on_cpu(std::vector<int> &v) {
    for (size_t i = 0; i < v.size(); ++i) v[i] *= i % 256;
}

void weigh_on_gpu(std::vector<int> &v) {
    const size_t bytes = v.size() * sizeof(int);
    int *d;
    cudaSetDevice(0);
    cudaMalloc(&d, bytes);
    cudaMemcpy(d, v.data(), bytes, cudaMemcpyHostToDevice);
    weigh_kernel<<<v.size() / 256, 256>>>(d);
    cudaMemcpy(v.data(), d, bytes, cudaMemcpyDeviceToHost);
    cudaFree(d);
}

int main() {
    using Clock = std::chrono::high_resolution_clock;
    std::vector<int> a(65536);
    for (size_t i = 0; i < a.size(); ++i) a[i] = i % 256;
    std::vector<int> b = a;

    auto cpu_start = Clock::now();
    weigh_on_cpu(a);
    std::chrono::duration<double> cpu = Clock::now() - cpu_start;

    auto gpu_start = Clock::now();  // expect: timer-includes-startup
    weigh_on_gpu(b);
    std::chrono::duration<double> gpu = Clock::now() - gpu_start;

    std::cout << "time: cpu " << cpu.count() << " s, gpu " << gpu.count() << " s\n";
    std::cout << "result: " << (a == b ? "equal" : "different") << "\n";
    cudaDeviceReset();
}
