// Applies a Thrust transform eight times over. Each call waits for its kernel, though nothing needs it to.
#include <thrust/device_ptr.h>
#include <thrust/transform.h>
#include <iostream>
#include <numeric>
#include <vector>

struct Anneal {
    int moves;
    __host__ __device__ unsigned operator()(unsigned energy) const {
        for (int m = 0; m < moves; ++m) energy = (energy ^ (energy >> 16)) * 569420461u + 7u;
        return energy;
    }
};

int main() {
    std::vector<unsigned> host(16384);
    std::iota(host.begin(), host.end(), 0u);
    const size_t bytes = host.size() * sizeof(unsigned);
    unsigned *raw;
    cudaMalloc(&raw, bytes);
    cudaMemcpy(raw, host.data(), bytes, cudaMemcpyHostToDevice);
    const auto first = thrust::device_pointer_cast(raw), last = first + host.size();

    for (int epoch = 0; epoch < 8; ++epoch) {
        thrust::transform(first, last, first, Anneal{300000});  // expect: hidden-sync
    }

    cudaMemcpy(host.data(), raw, bytes, cudaMemcpyDeviceToHost);
    std::cout << "result: " << std::accumulate(host.begin(), host.end(), 0ULL) << '\n';
    cudaFree(raw);
}
