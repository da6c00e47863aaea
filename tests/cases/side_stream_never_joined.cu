// Forks the larger part of a step to a side stream and stops an event timer without joining that stream.
#include <cstdio>

struct GpuTimer {
    cudaEvent_t begin, end;
    GpuTimer() {
        cudaEventCreate(&begin);
        cudaEventCreate(&end);
    }
    void start(cudaStream_t s) { cudaEventRecord(begin, s); }
    float stop(cudaStream_t s) {
        float ms = 0;
        cudaEventRecord(end, s);
        cudaEventSynchronize(end);
        cudaEventElapsedTime(&ms, begin, end);  // expect: events-miss-gpu-work
        return ms;
    }
};

__global__ void update(int *region, int value, long long cycles) {
    const long long t = clock64();
    while (clock64() - t < cycles) {}
    region[threadIdx.x] = value + threadIdx.x;
}

int main() {
    int halo[64], interior[64], *d_halo, *d_interior;
    cudaMalloc(&d_halo, sizeof halo);
    cudaMalloc(&d_interior, sizeof interior);
    cudaStream_t primary, side;
    cudaStreamCreate(&primary);
    cudaStreamCreate(&side);
    GpuTimer timer;
    update<<<1, 64>>>(d_halo, 0, 0);
    cudaMemcpy(halo, d_halo, sizeof halo, cudaMemcpyDeviceToHost);

    timer.start(primary);
    cudaStreamWaitEvent(side, timer.begin);
    update<<<1, 64, 0, side>>>(d_interior, 500, 30000000);
    update<<<1, 64, 0, primary>>>(d_halo, 7, 4000000);
    std::printf("time: step %.3f ms\n", timer.stop(primary));

    cudaMemcpy(halo, d_halo, sizeof halo, cudaMemcpyDeviceToHost);
    cudaMemcpy(interior, d_interior, sizeof interior, cudaMemcpyDeviceToHost);
    std::printf("result: %d\n", halo[63] + interior[63]);
    cudaFree(d_halo);
    cudaFree(d_interior);
}
