// An event timer forks work to a side stream but records its stop event without joining that stream back.
#include <cstdio>
#include <vector>

__global__ void integrate(unsigned *state, int steps) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, v = i;
    for (int s = 0; s < steps; ++s) v = (v ^ (v >> 5)) * 134775813u + 1u;
    state[i] = v;
}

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

int main() {
    const int n = 8192;
    unsigned *halo, *interior;
    cudaMalloc(&halo, n * sizeof(unsigned));
    cudaMalloc(&interior, n * sizeof(unsigned));
    cudaStream_t primary, side;
    cudaStreamCreate(&primary);
    cudaStreamCreate(&side);
    GpuTimer timer;
    integrate<<<n / 128, 128>>>(halo, 1);
    cudaDeviceSynchronize();

    timer.start(primary);
    cudaStreamWaitEvent(side, timer.begin, 0);
    integrate<<<n / 128, 128, 0, primary>>>(halo, 100000);
    integrate<<<n / 128, 128, 0, side>>>(interior, 2000000);
    printf("time: both regions %.3f ms\n", timer.stop(primary));

    std::vector<unsigned> a(n), b(n);
    cudaMemcpy(a.data(), halo, n * sizeof(unsigned), cudaMemcpyDeviceToHost);
    cudaMemcpy(b.data(), interior, n * sizeof(unsigned), cudaMemcpyDeviceToHost);
    printf("halo %u interior %u\n", a[n / 2], b[n / 2]);
    cudaFree(halo);
    cudaFree(interior);
    return 0;
}
