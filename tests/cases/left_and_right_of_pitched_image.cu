// Paints the two sides of a pitched image on two streams, and downloads the left while the right is still painted.
// expect: clean
#include <cstdio>
#include <vector>

constexpr int kSide = 128, kRows = 64;

__global__ void paint(unsigned char *corner, size_t pitch, unsigned colour, int coats) {
    unsigned shade = colour + blockIdx.x * kSide + threadIdx.x;
    for (int c = 0; c < coats; ++c) shade = (shade ^ (shade >> 10)) * 1229u + 351750u;
    corner[blockIdx.x * pitch + threadIdx.x] = shade >> 16;
}

int main() {
    unsigned char *image, *left;
    size_t pitch;
    cudaMallocPitch(&image, &pitch, 2 * kSide, kRows);
    cudaMallocHost(&left, kSide * kRows);
    std::vector<unsigned char> right(kSide * kRows);
    cudaStream_t quick, slow;
    cudaStreamCreate(&quick);
    cudaStreamCreate(&slow);

    paint<<<kRows, kSide, 0, quick>>>(image, pitch, 1, 300000);
    paint<<<kRows, kSide, 0, slow>>>(image + kSide, pitch, 2, 1500000);
    cudaMemcpy2DAsync(left, kSide, image, pitch, kSide, kRows, cudaMemcpyDeviceToHost, quick);
    cudaMemcpy2D(right.data(), kSide, image + kSide, pitch, kSide, kRows, cudaMemcpyDeviceToHost);

    long contrast = 0;
    for (int i = 0; i < kSide * kRows; ++i) contrast += left[i] - right[i];
    std::printf("result: %ld\n", contrast);
    cudaFreeHost(left);
    cudaFree(image);
}
