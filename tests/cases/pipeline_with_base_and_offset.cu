// Overlaps copies and kernels over four chunks. Each kernel gets the array's base and an offset into it.
// expect: clean
#include <stdio.h>

#define CHUNKS 4
#define CHUNK 8192

__global__ void encrypt(unsigned *text, int offset, int rounds) {
    int i = offset + blockIdx.x * blockDim.x + threadIdx.x;
    unsigned word = text[i];
    for (int r = 0; r < rounds; r++) word = (word ^ (word >> 7)) * 2147001325u + 715136305u;
    text[i] = word;
}

int main() {
    const size_t chunkBytes = CHUNK * sizeof(unsigned);
    unsigned *h_text, *d_text;
    cudaStream_t streams[CHUNKS];
    cudaMallocHost((void **)&h_text, CHUNKS * chunkBytes);
    cudaMalloc((void **)&d_text, CHUNKS * chunkBytes);
    for (int i = 0; i < CHUNKS * CHUNK; i++) h_text[i] = i;
    for (int c = 0; c < CHUNKS; c++) cudaStreamCreateWithFlags(&streams[c], cudaStreamNonBlocking);

    for (int c = 0; c < CHUNKS; c++) {
        int offset = c * CHUNK;
        cudaMemcpyAsync(d_text + offset, h_text + offset, chunkBytes, cudaMemcpyHostToDevice, streams[c]);
        encrypt<<<CHUNK / 256, 256, 0, streams[c]>>>(d_text, offset, 700000);
    }
    for (int c = 0; c < CHUNKS; c++) {
        int offset = c * CHUNK;
        cudaMemcpyAsync(h_text + offset, d_text + offset, chunkBytes, cudaMemcpyDeviceToHost, streams[c]);
    }
    cudaDeviceSynchronize();

    unsigned check = 0;
    for (int i = 0; i < CHUNKS * CHUNK; i++) check = check * 131u + h_text[i];
    printf("result: %u\n", check);
    for (int c = 0; c < CHUNKS; c++) cudaStreamDestroy(streams[c]);
    cudaFree(d_text);
    cudaFreeHost(h_text);
    return 0;
}
