// The host sorts a sample between the kernels.
#include <algorithm>
#include <random>

#include "work.cuh"

float median_of(std::vector<float> sample) {
    std::sort(sample.begin(), sample.end());  // expect: gpu-starved
    return sample[sample.size() / 2];
}

int main() {
    const int count = 1 << 24;
    float* values = zeros_on_gpu(count);
    std::vector<float> sample(300'000);
    std::generate(sample.begin(), sample.end(), std::minstd_rand());
    for (int frame = 0; frame < 80; ++frame) {
        sample[frame] = median_of(sample);
        stir<<<count / 256, 256>>>(values, 1000 + (sample[frame] < 0));
    }
    print_first(values);
}
