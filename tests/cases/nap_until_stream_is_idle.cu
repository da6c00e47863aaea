// Times a kernel while sleeping between stream queries, with a time-out in case it never ends.
// expect: clean
#include <chrono>
#include <iostream>
#include <thread>

using Clock = std::chrono::steady_clock;

__global__ void search(unsigned *found, int depth) {
    unsigned node = threadIdx.x + 1;
    for (int d = 0; d < depth; ++d) node = (node ^ (node >> 9)) * 65539u + 7u;
    atomicMax(found, node);
}

static bool drain(cudaStream_t stream, Clock::duration patience) {
    const auto give_up = Clock::now() + patience;
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
        if (Clock::now() > give_up) return false;
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    return true;
}

int main() {
    unsigned *d_found, found = 0;
    cudaMalloc(&d_found, sizeof found);
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMemsetAsync(d_found, 0, sizeof found, stream);
    search<<<1, 256, 0, stream>>>(d_found, 1);
    cudaStreamSynchronize(stream);

    const auto t0 = Clock::now();
    search<<<1, 256, 0, stream>>>(d_found, 1200000);
    if (!drain(stream, std::chrono::seconds(10))) return 1;
    const auto t1 = Clock::now();

    cudaMemcpy(&found, d_found, sizeof found, cudaMemcpyDeviceToHost);
    std::cout << "time: " << std::chrono::duration<double, std::milli>(t1 - t0).count() << " ms\n";
    std::cout << "result: " << found << "\n";
    cudaStreamDestroy(stream);
    cudaFree(d_found);
}
