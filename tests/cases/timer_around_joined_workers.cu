// The timing thread never waits for the GPU inside its timer, but each worker it joins waits for its own stream.
// expect: clean
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

constexpr int kWorkers = 3, kShard = 4096;

struct Shard {
    unsigned *data;
    cudaStream_t stream;
};

__global__ void build_index(unsigned *shard, unsigned id, int rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, v = id * kShard + i;
    for (int r = 0; r < rounds; ++r) v = (v ^ (v >> 13)) * 1540483477u + 19u;
    shard[i] = v;
}

static void work(Shard shard, unsigned id) {
    build_index<<<kShard / 128, 128, 0, shard.stream>>>(shard.data, id, 3000000);
    cudaStreamSynchronize(shard.stream);
}

int main() {
    Shard shards[kWorkers];
    for (Shard &s : shards) {
        cudaMalloc(&s.data, kShard * sizeof(unsigned));
        cudaStreamCreateWithFlags(&s.stream, cudaStreamNonBlocking);
    }
    for (Shard &s : shards) build_index<<<kShard / 128, 128, 0, s.stream>>>(s.data, 0, 1);
    cudaDeviceSynchronize();

    auto begin = std::chrono::steady_clock::now();
    std::vector<std::thread> pool;
    for (unsigned id = 0; id < kWorkers; ++id) pool.emplace_back(work, shards[id], id);
    for (std::thread &t : pool) t.join();
    std::chrono::duration<double> took = std::chrono::steady_clock::now() - begin;
    printf("time: indexed in %.4f s\n", took.count());

    for (Shard &s : shards) {
        unsigned head;
        cudaMemcpy(&head, s.data, sizeof head, cudaMemcpyDeviceToHost);
        printf("shard starts with %u\n", head);
    }
    for (Shard &s : shards) cudaFree(s.data);
    return 0;
}
