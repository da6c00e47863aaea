// Waits after every sweep over managed grids, though the host looks only at the final summary.
// needs: --watch-memory
#include <cstdio>
#include <utility>

constexpr int kCells = 8192;

__global__ void sweep(const unsigned *from, unsigned *to, int inner) {
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned v = from[c] + from[(c + 1) % kCells];
    for (int k = 0; k < inner; ++k) v = (v ^ (v >> 7)) * 69069u + 1u;
    to[c] = v;
}

__global__ void summarise(const unsigned *grid, unsigned *levels) {
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    levels[c] = grid[c] % 10u;
}

template <class T>
T *managed(int count) {
    T *p = nullptr;
    cudaMallocManaged(&p, count * sizeof(T));
    return p;
}

int main() {
    unsigned *now = managed<unsigned>(kCells), *next = managed<unsigned>(kCells);
    unsigned *levels = managed<unsigned>(kCells);
    for (int c = 0; c < kCells; ++c) now[c] = c % 37;

    for (int step = 0; step < 10; ++step) {
        sweep<<<kCells / 128, 128>>>(now, next, 150000);
        cudaDeviceSynchronize();  // expect: redundant-sync
        std::swap(now, next);
    }
    summarise<<<kCells / 128, 128>>>(now, levels);
    cudaDeviceSynchronize();

    unsigned total = 0;
    for (int c = 0; c < kCells; ++c) total += levels[c];
    printf("total level %u\n", total);
    cudaFree(now);
    cudaFree(next);
    cudaFree(levels);
    return 0;
}
