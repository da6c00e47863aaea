// expect: clean
// The kernel gets both halves of a double buffer, and uses one while the other is uploaded.
#include <cstdio>

struct Frames {
    float *halves[2], *total;
    int current;
};

__global__ void add_frame(Frames frames) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    frames.total[i] += frames.halves[frames.current][i];
}

int main() {
    const int count = 1 << 22, bytes = count * sizeof(float);
    Frames frames{};
    float *source;
    cudaMallocHost(&source, bytes);
    for (int i = 0; i < count; ++i) source[i] = 1;
    cudaMalloc(&frames.halves[0], bytes);
    cudaMalloc(&frames.halves[1], bytes);
    cudaMalloc(&frames.total, bytes);
    cudaStream_t compute, upload;
    cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&upload, cudaStreamNonBlocking);
    cudaMemsetAsync(frames.total, 0, bytes, compute);
    cudaMemsetAsync(frames.halves[0], 0, bytes, compute);
    for (int frame = 0; frame < 10; ++frame, frames.current ^= 1) {
        cudaMemcpyAsync(frames.halves[frames.current ^ 1], source, bytes, cudaMemcpyHostToDevice, upload);
        add_frame<<<count / 256, 256, 0, compute>>>(frames);
        cudaDeviceSynchronize();
    }
    float first;
    cudaMemcpy(&first, frames.total, sizeof first, cudaMemcpyDeviceToHost);
    printf("result: %g\n", first);
}
