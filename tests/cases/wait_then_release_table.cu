// Builds a temporary table for each query and waits for the stream before it frees the table.
// expect: clean
#include <cstdio>

constexpr int kQueries = 5, kEntries = 512;

__global__ void answer(unsigned *table, unsigned *reply, unsigned query, int rounds) {
    unsigned entry = query * kEntries + threadIdx.x;
    for (int r = 0; r < rounds; ++r) entry = (entry ^ (entry >> 12)) * 279470273u + 1u;
    table[threadIdx.x] = entry;
    __syncthreads();
    if (threadIdx.x == 0) *reply = table[entry % kEntries];
}

static void run_query(unsigned *reply, unsigned query, cudaStream_t stream) {
    unsigned *table = nullptr;
    cudaMalloc(&table, kEntries * sizeof *table);
    answer<<<1, kEntries, 0, stream>>>(table, reply, query, 400000);
    cudaStreamSynchronize(stream);
    cudaFree(table);
}

int main() {
    unsigned replies[kQueries], *d_replies;
    cudaMalloc(&d_replies, sizeof replies);
    cudaStream_t stream;
    cudaStreamCreate(&stream);

    for (int q = 0; q < kQueries; ++q) run_query(d_replies + q, q, stream);

    cudaMemcpy(replies, d_replies, sizeof replies, cudaMemcpyDeviceToHost);
    unsigned all = 0;
    for (unsigned r : replies) all ^= r;
    std::printf("result: %u\n", all);
    cudaStreamDestroy(stream);
    cudaFree(d_replies);
}
