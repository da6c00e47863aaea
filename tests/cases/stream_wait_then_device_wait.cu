// Waits for one of two streams and at once for the whole device, before a third stream merges their results.
#include <cstdio>

__global__ void build(int *part, int factor, long long cycles) {
    const long long t = clock64();
    while (clock64() - t < cycles) {}
    part[threadIdx.x] = factor * threadIdx.x;
}

__global__ void merge(const int *a, const int *b, int *merged) {
    merged[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

int main() {
    int host[128], *odd, *even, *merged;
    for (int **p : {&odd, &even, &merged}) cudaMalloc(p, sizeof host);
    cudaStream_t s[3];
    for (auto &stream : s) cudaStreamCreate(&stream);

    build<<<1, 128, 0, s[0]>>>(odd, 3, 8000000);
    build<<<1, 128, 0, s[1]>>>(even, 4, 16000000);
    cudaStreamSynchronize(s[0]);  // expect: redundant-sync
    cudaDeviceSynchronize();
    merge<<<1, 128, 0, s[2]>>>(odd, even, merged);

    cudaMemcpy(host, merged, sizeof host, cudaMemcpyDeviceToHost);
    std::printf("result: %d\n", host[127]);
    for (int *p : {odd, even, merged}) cudaFree(p);
}
