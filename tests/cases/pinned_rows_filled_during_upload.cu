// Fills the next row of one pinned matrix, reading the row still being uploaded; the rows share pages but no bytes.
// expect: clean
// needs: --watch-memory
#include <cstdio>
#include <vector>

const int ROWS = 6, COLS = 3000;

__global__ void add_row(const unsigned *row, unsigned *totals, int rounds) {
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    if (c >= COLS) return;
    unsigned v = row[c];
    for (int r = 0; r < rounds; r++) v = (v ^ (v >> 13)) * 1664525u + 7u;
    totals[c] += v % 1000u;
}

int main() {
    unsigned *matrix, *d_matrix, *d_totals;
    const size_t row_bytes = COLS * sizeof(unsigned);
    cudaMallocHost(&matrix, ROWS * row_bytes);
    cudaMalloc(&d_matrix, ROWS * row_bytes);
    cudaMalloc(&d_totals, row_bytes);
    cudaStream_t s;
    cudaStreamCreate(&s);
    cudaMemsetAsync(d_totals, 0, row_bytes, s);

    for (int r = 0; r < ROWS; r++) {
        unsigned *row = matrix + r * COLS;
        for (int c = 0; c < COLS; c++) row[c] = r == 0 ? c : row[c - COLS] * 3u + r;
        cudaMemcpyAsync(d_matrix + r * COLS, row, row_bytes, cudaMemcpyHostToDevice, s);
        add_row<<<(COLS + 127) / 128, 128, 0, s>>>(d_matrix + r * COLS, d_totals, 500000);
    }

    std::vector<unsigned> totals(COLS);
    cudaMemcpy(totals.data(), d_totals, row_bytes, cudaMemcpyDeviceToHost);
    unsigned long long sum = 0;
    for (unsigned t : totals) sum += t;
    printf("sum %llu\n", sum);
    cudaStreamDestroy(s);
    cudaFree(d_totals);
    cudaFree(d_matrix);
    cudaFreeHost(matrix);
    return 0;
}
