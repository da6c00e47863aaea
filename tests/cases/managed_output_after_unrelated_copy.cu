// A blocking copy is trusted to finish a kernel on a non-blocking stream before its managed output is cleared.
// needs: --watch-memory
#include <cstdio>
#include <cstring>

#define SLOTS 8192

__global__ void fill_table(unsigned *table, unsigned salt, int rounds) {
    unsigned slot = blockIdx.x * blockDim.x + threadIdx.x, h = slot ^ salt;
    for (int r = 0; r < rounds; r++) h = (h ^ (h >> 16)) * 73244475u + salt;
    table[slot] = h;
}

static void drop_header(unsigned *table) {
    memset(table, 0, 16 * sizeof(unsigned));  // expect: missing-sync
}

int main() {
    unsigned *big_table, *d_small_table;
    static unsigned small_table[SLOTS];
    cudaMallocManaged(&big_table, SLOTS * sizeof(unsigned));
    cudaMalloc(&d_small_table, sizeof small_table);
    cudaStream_t background;
    cudaStreamCreateWithFlags(&background, cudaStreamNonBlocking);

    fill_table<<<SLOTS / 256, 256, 0, background>>>(big_table, 7u, 3000000);
    fill_table<<<SLOTS / 256, 256>>>(d_small_table, 11u, 1000);
    cudaMemcpy(small_table, d_small_table, sizeof small_table, cudaMemcpyDeviceToHost);
    drop_header(big_table);

    cudaStreamSynchronize(background);
    unsigned mixed = 0;
    for (int i = 16; i < SLOTS; i++) mixed += big_table[i] ^ small_table[i];
    printf("time: racy header %u\n", big_table[0]);
    printf("tables %u\n", mixed);
    cudaStreamDestroy(background);
    cudaFree(d_small_table);
    cudaFree(big_table);
    return 0;
}
