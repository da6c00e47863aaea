// expect: clean
// The records are gathered on the host, and uploaded at once.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <chrono>
#include <cstdio>
#include <vector>

int main() {
    const size_t records = 20000, words = 2;
    std::vector<std::vector<size_t>> table(records, std::vector<size_t>(words, 3));
    thrust::device_vector<size_t> flat(records * words);

    auto from = std::chrono::steady_clock::now();
    std::vector<size_t> gathered;
    for (const auto &record : table) gathered.insert(gathered.end(), record.begin(), record.end());
    thrust::copy(gathered.begin(), gathered.end(), flat.begin());
    std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - from;

    printf("time: set-up %.1f ms\n", spent.count());
    printf("result: %zu\n", thrust::reduce(flat.begin(), flat.end()));
}
