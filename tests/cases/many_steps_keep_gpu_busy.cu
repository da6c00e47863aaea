// Queues 300 steps of half a millisecond each, so the GPU sets the pace. One pair of variables serves two timers.
// expect: clean
#include <omp.h>
#include <stdio.h>

#define BODIES 32768

__global__ void kick(unsigned *momentum, long long cycles) {
    long long t = clock64();
    while (clock64() - t < cycles) {}
    momentum[blockIdx.x * blockDim.x + threadIdx.x] += threadIdx.x & 7;
}

static unsigned momentum[BODIES];

int main(void) {
    unsigned *d_momentum;
    double start, stop;

    start = omp_get_wtime();
    for (int i = 0; i < BODIES; i++) momentum[i] = i * 7u % 1009u;
    stop = omp_get_wtime();
    printf("time: initial conditions %f s\n", stop - start);

    cudaMalloc((void **)&d_momentum, sizeof momentum);
    cudaMemcpy(d_momentum, momentum, sizeof momentum, cudaMemcpyHostToDevice);
    kick<<<BODIES / 256, 256>>>(d_momentum, 0);
    cudaDeviceSynchronize();

    start = omp_get_wtime();
    for (int step = 0; step < 300; step++) kick<<<BODIES / 256, 256>>>(d_momentum, 900000);
    cudaDeviceSynchronize();
    stop = omp_get_wtime();
    printf("time: 300 steps %f s\n", stop - start);

    cudaMemcpy(momentum, d_momentum, sizeof momentum, cudaMemcpyDeviceToHost);
    printf("result: %u\n", momentum[7] + momentum[BODIES - 1]);
    cudaFree(d_momentum);
    return 0;
}
