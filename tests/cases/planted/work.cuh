#pragma once

#include <cstdio>
#include <vector>

// It takes longer with more rounds.
__global__ void stir(float* values, int rounds) {
    float value = values[blockIdx.x * blockDim.x + threadIdx.x];
    for (int round = 0; round < rounds; ++round) value = value * 0.999f + 0.001f;
    values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

inline float* zeros_on_gpu(int count) {
    float* values = nullptr;
    cudaMalloc(&values, count * sizeof(float));
    cudaMemset(values, 0, count * sizeof(float));
    return values;
}

inline void print_first(const float* values) {
    float first = 0;
    cudaMemcpy(&first, values, sizeof first, cudaMemcpyDefault);
    printf("%f\n", first);
}
