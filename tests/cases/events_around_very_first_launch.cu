// Times a tiny kernel with events on its first and only launch, when its module has yet to be loaded.
#include <stdio.h>

#define N 1024

__global__ void triangular(int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = i * (i + 1) / 2;
}

int main() {
    int out[N], *d_out;
    float ms;
    cudaEvent_t start, stop;
    cudaMalloc((void **)&d_out, sizeof out);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);

    cudaEventRecord(start, 0);  // expect: timer-includes-startup
    triangular<<<N / 128, 128>>>(d_out);
    cudaEventRecord(stop, 0);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);

    cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
    printf("time: %f ms\n", ms);
    printf("result: %d\n", out[N - 1]);
    cudaEventDestroy(start);
    cudaEventDestroy(stop);
    cudaFree(d_out);
    return 0;
}
