// Draws the same frame for a tenth of a second, finishing each before it looks at the clock, and reports the rate.
// expect: clean
#include <chrono>
#include <cstdio>
#include <vector>

using namespace std::chrono;

__global__ void draw(unsigned char *frame, int bounces) {
    const unsigned pixel = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned ray = pixel + 3;
    for (int b = 0; b < bounces; ++b) ray = (ray ^ (ray >> 12)) * 214013u + 2531011u;
    frame[pixel] = ray >> 24;
}

int main() {
    std::vector<unsigned char> image(128 * 128);
    unsigned char *frame;
    cudaMalloc(&frame, image.size());
    draw<<<128, 128>>>(frame, 1);
    cudaDeviceSynchronize();

    int frames = 0;
    const auto began = steady_clock::now();
    const auto deadline = began + 100ms;
    do {
        draw<<<128, 128>>>(frame, 500000);
        cudaDeviceSynchronize();
        ++frames;
    } while (steady_clock::now() < deadline);
    const duration<double> spent = steady_clock::now() - began;

    cudaMemcpy(image.data(), frame, image.size(), cudaMemcpyDeviceToHost);
    long light = 0;
    for (unsigned char p : image) light += p;
    std::printf("time: %.1f frames a second\n", frames / spent.count());
    std::printf("result: %ld\n", light);
    cudaFree(frame);
}
