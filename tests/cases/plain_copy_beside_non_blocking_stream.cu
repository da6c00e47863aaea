// Fetches a preview with plain cudaMemcpy from a kernel that runs on a non-blocking stream.
#include <stdio.h>

#define RAYS 4096

__global__ void trace_rays(unsigned *hits, int bounces) {
    unsigned ray = blockIdx.x * blockDim.x + threadIdx.x, h = ray + 5;
    for (int b = 0; b < bounces; b++) h = (h ^ (h >> 13)) * 1566083941u + 1u;
    hits[ray] = h % 1000;
}

static unsigned preview[RAYS], final_image[RAYS];

int main(void) {
    unsigned *d_hits, total = 0;
    cudaStream_t render;
    cudaMalloc((void **)&d_hits, sizeof preview);
    cudaStreamCreateWithFlags(&render, cudaStreamNonBlocking);

    trace_rays<<<RAYS / 128, 128, 0, render>>>(d_hits, 1500000);
    cudaMemcpy(preview, d_hits, sizeof preview, cudaMemcpyDeviceToHost);  // expect: missing-sync
    fprintf(stderr, "preview of the first ray: %u\n", preview[0]);

    cudaStreamSynchronize(render);
    cudaMemcpy(final_image, d_hits, sizeof final_image, cudaMemcpyDeviceToHost);
    for (int i = 0; i < RAYS; i++) total += final_image[i];
    printf("result: %u\n", total);
    cudaStreamDestroy(render);
    cudaFree(d_hits);
    return 0;
}
