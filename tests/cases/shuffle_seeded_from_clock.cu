// Shuffles two decks with seeds taken from the clock and scores each on the GPU. Nothing is timed.
// expect: clean
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

__global__ void score_cards(const unsigned *cards, unsigned *total, int rounds) {
    unsigned s = cards[blockIdx.x * blockDim.x + threadIdx.x];
    for (int r = 0; r < rounds; ++r) s = (s ^ (s >> 13)) * 16807u + 9u;
    atomicAdd(total, s & 255u);
}

int main() {
    constexpr int kCards = 8192;
    constexpr size_t kBytes = kCards * sizeof(unsigned);
    std::vector<unsigned> red(kCards), blue(kCards);
    std::iota(red.begin(), red.end(), 0u);
    std::iota(blue.begin(), blue.end(), 50000u);

    std::mt19937 red_rng(std::chrono::system_clock::now().time_since_epoch().count());
    std::shuffle(red.begin(), red.end(), red_rng);
    unsigned *d_red, *d_blue, *d_total, total = 0;
    cudaMalloc(&d_red, kBytes);
    cudaMalloc(&d_blue, kBytes);
    cudaMalloc(&d_total, sizeof total);
    cudaMemset(d_total, 0, sizeof total);
    cudaMemcpy(d_red, red.data(), kBytes, cudaMemcpyHostToDevice);
    score_cards<<<kCards / 128, 128>>>(d_red, d_total, 800000);

    std::mt19937 blue_rng(std::chrono::system_clock::now().time_since_epoch().count());
    std::shuffle(blue.begin(), blue.end(), blue_rng);
    cudaMemcpy(d_blue, blue.data(), kBytes, cudaMemcpyHostToDevice);
    score_cards<<<kCards / 128, 128>>>(d_blue, d_total, 800000);

    cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
    std::printf("result: %u\n", total);
    for (unsigned *p : {d_red, d_blue, d_total}) cudaFree(p);
}
