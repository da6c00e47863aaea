// Times five Thrust reductions. Each returns its value to the host, which is the wait that its timer needs.
// expect: clean
#include <thrust/iterator/counting_iterator.h>
#include <thrust/execution_policy.h>
#include <thrust/transform_reduce.h>
#include <chrono>
#include <iostream>

struct Walk {
    int steps;
    __host__ __device__ unsigned operator()(unsigned x) const {
        for (int s = 0; s < steps; ++s) x = (x ^ (x >> 14)) * 742938285u + 1u;
        return x >> 20;
    }
};

static unsigned total_distance(int steps) {
    const thrust::counting_iterator<unsigned> walker(0);
    return thrust::transform_reduce(thrust::device, walker, walker + 16384, Walk{steps}, 0u, cuda::std::plus<>{});
}

int main() {
    unsigned checksum = total_distance(1);

    for (int trial = 1; trial <= 5; ++trial) {
        const auto start = std::chrono::high_resolution_clock::now();
        checksum += total_distance(50000 + trial);
        const auto stop = std::chrono::high_resolution_clock::now();
        const std::chrono::duration<double, std::micro> spent = stop - start;
        std::cout << "time: " << spent.count() << " us\n";
    }
    std::cout << "result: " << checksum << std::endl;
}
