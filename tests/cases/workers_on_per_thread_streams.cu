// Times four threads that each run a shard on their own per-thread stream and wait for it before they return.
// expect: clean
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

constexpr int kWorkers = 4, kShard = 2048;

__global__ void index_shard(unsigned *shard, unsigned id, int rounds) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned h = id * kShard + i;
    for (int r = 0; r < rounds; ++r) h = (h ^ (h >> 16)) * 73244475u + 1u;
    shard[i] = h;
}

static void work(unsigned *table, int id) {
    index_shard<<<kShard / 128, 128, 0, cudaStreamPerThread>>>(table + id * kShard, id, 2500000);
    cudaStreamSynchronize(cudaStreamPerThread);
}

int main() {
    std::vector<unsigned> host(kWorkers * kShard);
    unsigned *table;
    cudaMalloc(&table, host.size() * sizeof(unsigned));
    index_shard<<<kShard / 128, 128>>>(table, 0, 1);
    cudaDeviceSynchronize();

    auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> pool;
    for (int id = 0; id < kWorkers; ++id) pool.emplace_back(work, table, id);
    for (auto &thread : pool) thread.join();
    auto stop = std::chrono::steady_clock::now();

    cudaMemcpy(host.data(), table, host.size() * sizeof(unsigned), cudaMemcpyDeviceToHost);
    unsigned digest = 0;
    for (unsigned h : host) digest = digest * 33u + h;
    std::printf("time: %.3f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
    std::printf("result: %u\n", digest);
    cudaFree(table);
}
