// Times a templated blur with a scope guard that prints when it is destroyed.
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

template <class Clock = std::chrono::steady_clock>
class ScopedTimer {
public:
    explicit ScopedTimer(std::string label) : label_(std::move(label)), start_(Clock::now()) {}
    ~ScopedTimer() {
        const auto end = Clock::now();  // expect: timer-misses-gpu-work
        std::cout << "time: " << label_ << ' ' << std::chrono::duration<double>(end - start_).count() << " s\n";
    }

private:
    std::string label_;
    typename Clock::time_point start_;
};

template <class Pixel>
__global__ void blur(Pixel *image, int passes) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned p = i;
    for (int pass = 0; pass < passes; ++pass) p = (p ^ (p >> 5)) * 1021u + 24631u;
    image[i] = static_cast<Pixel>(p >> 8);
}

int main() {
    std::vector<unsigned short> image(128 * 256);
    const size_t bytes = image.size() * sizeof image[0];
    unsigned short *d_image;
    cudaMalloc(&d_image, bytes);
    blur<<<128, 256>>>(d_image, 1);
    cudaMemcpy(image.data(), d_image, bytes, cudaMemcpyDeviceToHost);
    {
        ScopedTimer<> timer("blur");
        blur<<<128, 256>>>(d_image, 800000);
    }
    cudaMemcpy(image.data(), d_image, bytes, cudaMemcpyDeviceToHost);
    std::cout << "result: " << image[100] + image.back() << '\n';
    cudaFree(d_image);
}
