// The host resets one value in each row of a managed grid, and so takes back all of its pages.
#include "work.cuh"

int main() {
    const int side = 2048;
    float* grid = nullptr;
    cudaMallocManaged(&grid, side * side * sizeof(float));
    for (int sweep = 0; sweep < 20; ++sweep) {
        for (int row = 0; row < side; ++row) grid[row * side] = 0;
        stir<<<side * side / 256, 256>>>(grid, 100);  // expect: managed-page-faults
        cudaDeviceSynchronize();
    }
    printf("%f\n", grid[1]);
}
