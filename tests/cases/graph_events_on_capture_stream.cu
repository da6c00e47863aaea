// Captures a graph on one stream and launches it on another, but records its events on the first.
#include <cstdio>

__global__ void diffuse(unsigned *heat, int steps) {
    unsigned h = heat[threadIdx.x] + threadIdx.x;
    for (int s = 0; s < steps; ++s) h = (h ^ (h >> 4)) * 4096u + h / 3u;
    heat[threadIdx.x] = h;
}

int main() {
    unsigned host[128], *heat;
    cudaMalloc(&heat, sizeof host);
    cudaMemset(heat, 1, sizeof host);
    cudaStream_t capturing, running;
    cudaStreamCreate(&capturing);
    cudaStreamCreate(&running);
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);

    cudaGraph_t graph;
    cudaGraphExec_t solver;
    cudaStreamBeginCapture(capturing, cudaStreamCaptureModeThreadLocal);
    diffuse<<<1, 128, 0, capturing>>>(heat, 400000);
    diffuse<<<1, 128, 0, capturing>>>(heat, 400000);
    cudaStreamEndCapture(capturing, &graph);
    cudaGraphInstantiate(&solver, graph);
    cudaGraphLaunch(solver, running);
    cudaMemcpy(host, heat, sizeof host, cudaMemcpyDeviceToHost);

    float ms = 0;
    cudaEventRecord(start, capturing);
    cudaGraphLaunch(solver, running);
    cudaEventRecord(stop, capturing);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);  // expect: events-miss-gpu-work

    cudaMemcpy(host, heat, sizeof host, cudaMemcpyDeviceToHost);
    std::printf("time: %.3f ms\n", ms);
    std::printf("result: %u\n", host[1] + host[127]);
    cudaGraphExecDestroy(solver);
    cudaGraphDestroy(graph);
    cudaFree(heat);
}
