// Captures three kernels into a graph and times its launch with TIC and TOC macros.
#include <stdio.h>
#include <sys/time.h>

static struct timeval tic_, toc_;
#define TIC gettimeofday(&tic_, NULL)
#define TOC(what)              \
    gettimeofday(&toc_, NULL); \
    printf("time: %s %ld us\n", what, (toc_.tv_sec - tic_.tv_sec) * 1000000L + toc_.tv_usec - tic_.tv_usec)

__global__ void stage(int *values, int add, long long cycles) {
    long long t = clock64();
    while (clock64() - t < cycles) {}
    values[threadIdx.x] = values[threadIdx.x] * 2 + add;
}

int main(void) {
    int values[32], *d_values;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaMalloc((void **)&d_values, sizeof values);
    cudaMemset(d_values, 0, sizeof values);
    cudaStreamCreate(&stream);

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int s = 1; s <= 3; s++) stage<<<1, 32, 0, stream>>>(d_values, s, 5000000);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphLaunch(exec, stream);
    cudaStreamSynchronize(stream);

    TIC;
    cudaGraphLaunch(exec, stream);
    TOC("graph");  // expect: timer-misses-gpu-work

    cudaMemcpy(values, d_values, sizeof values, cudaMemcpyDeviceToHost);
    printf("result: %d\n", values[31]);
    cudaGraphExecDestroy(exec);
    cudaGraphDestroy(graph);
    cudaFree(d_values);
    return 0;
}
