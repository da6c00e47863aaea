// Times two streams with clock(), waiting for one and then for the other.
// expect: clean
#include <stdio.h>
#include <time.h>

__global__ void match(int *disparity, int eye, long long cycles) {
    long long begun = clock64();
    while (clock64() - begun < cycles) {}
    disparity[threadIdx.x] = threadIdx.x * (eye + 2);
}

int main(void) {
    int left[64], right[64], *d_left, *d_right;
    cudaStream_t left_stream, right_stream;
    cudaMalloc((void **)&d_left, sizeof left);
    cudaMalloc((void **)&d_right, sizeof right);
    cudaStreamCreate(&left_stream);
    cudaStreamCreate(&right_stream);
    match<<<1, 64, 0, left_stream>>>(d_left, 0, 0);
    match<<<1, 64, 0, right_stream>>>(d_right, 1, 0);
    cudaDeviceSynchronize();

    clock_t tic = clock();
    match<<<1, 64, 0, left_stream>>>(d_left, 0, 24000000);
    match<<<1, 64, 0, right_stream>>>(d_right, 1, 8000000);
    cudaStreamSynchronize(left_stream);
    cudaStreamSynchronize(right_stream);
    clock_t toc = clock();

    cudaMemcpy(left, d_left, sizeof left, cudaMemcpyDeviceToHost);
    cudaMemcpy(right, d_right, sizeof right, cudaMemcpyDeviceToHost);
    printf("time: %f s\n", (double)(toc - tic) / CLOCKS_PER_SEC);
    printf("result: %d\n", left[63] + right[63]);
    cudaFree(d_left);
    cudaFree(d_right);
    cudaDeviceReset();
    return 0;
}
