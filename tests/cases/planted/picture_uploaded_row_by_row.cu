// A picture that lies in one piece is uploaded a row at a time.
#include "work.cuh"

int main() {
    const int side = 1024;
    float* picture = zeros_on_gpu(side * side);
    const std::vector<float> frame(side * side, 0.5f);
    for (int shown = 0; shown < 30; ++shown) {
        for (int at = 0; at < side * side; at += side) {
            cudaMemcpy(picture + at, &frame[at], side * sizeof(float), cudaMemcpyDefault);  // expect: many-small-copies
        }
        stir<<<side * side / 256, 256>>>(picture, 10'000);
    }
    print_first(picture);
}
