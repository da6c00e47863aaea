// Times a kernel with events, and calls cudaStreamWaitEvent in the belief that it holds the host.
#include <iostream>

__global__ void longest_orbit(unsigned *best, int steps) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x + 27, peak = 0;
    for (int s = 0; s < steps; ++s) {
        x = x & 1 ? 3 * x + 1 : x / 2;
        peak = max(peak, x);
    }
    atomicMax(best, peak);
}

int main() {
    unsigned best = 0, *d_best;
    cudaMalloc(&d_best, sizeof best);
    cudaMemset(d_best, 0, sizeof best);
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    longest_orbit<<<32, 128, 0, stream>>>(d_best, 1);

    cudaEventRecord(start, stream);
    longest_orbit<<<32, 128, 0, stream>>>(d_best, 1000000);
    cudaEventRecord(stop, stream);
    cudaStreamWaitEvent(0, stop, 0);
    float elapsed = -1;
    cudaEventElapsedTime(&elapsed, start, stop);  // expect: events-miss-gpu-work

    cudaMemcpy(&best, d_best, sizeof best, cudaMemcpyDeviceToHost);
    std::cout << "time: " << elapsed << " ms" << std::endl;
    std::cout << "result: " << best << std::endl;
    cudaFree(d_best);
    return 0;
}
