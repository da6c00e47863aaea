// A Thrust transform between a solver's own kernels blocks the host on every iteration.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <cstdio>
#include <vector>

struct Clamp {
    unsigned ceiling;
    __host__ __device__ unsigned operator()(unsigned v) const { return v < ceiling ? v : ceiling; }
};

__global__ void relax(unsigned *pressure, int inner) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, p = pressure[i] + i;
    for (int k = 0; k < inner; ++k) p = (p ^ (p >> 9)) * 22695477u + 13u;
    pressure[i] = p >> 16;
}

static void solve(unsigned *pressure, int n, int iterations) {
    for (int it = 0; it < iterations; ++it) {
        relax<<<n / 128, 128>>>(pressure, 400000);
        thrust::transform(thrust::device, pressure, pressure + n, pressure, Clamp{50000});  // expect: hidden-sync
    }
    relax<<<n / 128, 128>>>(pressure, 1000);
}

int main() {
    const int n = 16384;
    unsigned *pressure;
    cudaMalloc(&pressure, n * sizeof(unsigned));
    cudaMemset(pressure, 0, n * sizeof(unsigned));

    solve(pressure, n, 10);

    std::vector<unsigned> result(n);
    cudaMemcpy(result.data(), pressure, n * sizeof(unsigned), cudaMemcpyDeviceToHost);
    unsigned long long total = 0;
    for (unsigned p : result) total += p;
    printf("total pressure %llu\n", total);
    cudaFree(pressure);
    return 0;
}
