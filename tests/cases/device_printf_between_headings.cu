// Prints from a kernel between lines printed by the host. The wait is what keeps the lines in order.
// expect: clean
#include <cstdio>

__global__ void trace_round(unsigned *state, int round, int steps) {
    unsigned s = *state + round;
    for (int i = 0; i < steps; i++) s = (s ^ (s >> 6)) * 9301u + 49297u;
    *state = s;
    printf("  device: round %d ends in state %u\n", round, s);
}

int main() {
    unsigned state = 12, *d_state;
    cudaMalloc(&d_state, sizeof state);
    cudaMemcpy(d_state, &state, sizeof state, cudaMemcpyHostToDevice);

    for (int round = 0; round < 4; round++) {
        printf("host: round %d begins\n", round);
        trace_round<<<1, 1>>>(d_state, round, 400000);
        cudaDeviceSynchronize();
        printf("host: round %d is over\n", round);
    }

    cudaMemcpy(&state, d_state, sizeof state, cudaMemcpyDeviceToHost);
    printf("result: %u\n", state);
    cudaFree(d_state);
    return 0;
}
