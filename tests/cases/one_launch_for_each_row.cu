// Fills a matrix with one tiny launch for each row, and stamps every hundredth row with another.
#include <cstdio>
#include <vector>

constexpr int kRows = 12000, kColumns = 32;

template <typename T>
__global__ void fill_row(T *row, T factor) {
    row[threadIdx.x] = factor * threadIdx.x;
}

__global__ void stamp(int *row) { row[0] = -1; }

int main() {
    std::vector<int> host(kRows * kColumns);
    int *matrix;
    cudaMalloc(&matrix, host.size() * sizeof(int));
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(1);
    config.blockDim = dim3(kColumns);
    cudaStreamCreate(&config.stream);

    for (int r = 0; r < kRows; ++r) {
        int *row = matrix + r * kColumns;
        cudaLaunchKernelEx(&config, fill_row<int>, row, r);  // expect: launch-bound
        if (r % 100 == 0) stamp<<<1, 1, 0, config.stream>>>(row);
    }

    cudaMemcpy(host.data(), matrix, host.size() * sizeof(int), cudaMemcpyDeviceToHost);
    long long sum = 0;
    for (int v : host) sum += v;
    std::printf("result: %lld\n", sum);
    cudaFree(matrix);
}
