// Times a solve and each of its levels with nested scope guards, and times host work while a last kernel runs.
// expect: clean
#include <chrono>
#include <cstdio>
#include <vector>

struct Scope {
    const char *name;
    std::chrono::steady_clock::time_point entered;
    explicit Scope(const char *n) : name(n), entered(std::chrono::steady_clock::now()) {}
    ~Scope() {
        std::chrono::duration<double> spent = std::chrono::steady_clock::now() - entered;
        std::printf("time: %s %.6f s\n", name, spent.count());
    }
};

__global__ void relax(unsigned *cells, int sweeps) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned c = cells[i] + i;
    for (int s = 0; s < sweeps; ++s) c = (c ^ (c >> 10)) * 48271u + 5u;
    cells[i] = c;
}

static void solve_level(unsigned *cells, int level) {
    Scope scope("level");
    relax<<<64, 256>>>(cells, 400000 * level);
    cudaDeviceSynchronize();
}

int main() {
    std::vector<unsigned> host(64 * 256), weights(host.size());
    const size_t bytes = host.size() * sizeof(unsigned);
    unsigned *cells;
    cudaMalloc(&cells, bytes);
    cudaMemset(cells, 0, bytes);
    relax<<<64, 256>>>(cells, 1);
    cudaMemcpy(host.data(), cells, bytes, cudaMemcpyDeviceToHost);
    {
        Scope whole("solve");
        for (int level = 1; level <= 3; ++level) solve_level(cells, level);
        relax<<<64, 256>>>(cells, 900000);
        {
            Scope inner("host weights");
            for (size_t i = 0; i < weights.size(); ++i) weights[i] = i * i % 13;
        }
        cudaMemcpy(host.data(), cells, bytes, cudaMemcpyDeviceToHost);
    }
    unsigned long long dot = 0;
    for (size_t i = 0; i < host.size(); ++i) dot += 1ULL * host[i] * weights[i];
    std::printf("result: %llu\n", dot);
    cudaFree(cells);
}
