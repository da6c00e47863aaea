/* Times three blocks of audio with timespec_get; a stream callback posts a semaphore when each is done. */
// expect: clean
#include <semaphore.h>
#include <stdio.h>
#include <time.h>

#define SAMPLES 512

static sem_t finished;

static void CUDART_CB on_finished(cudaStream_t, cudaError_t, void *) { sem_post(&finished); }

__global__ void synthesize(short *pcm, int note, int partials) {
    unsigned phase = note * 440u + threadIdx.x;
    for (int p = 0; p < partials; p++) phase = (phase ^ (phase >> 11)) * 75u + 74u;
    pcm[threadIdx.x] = (short)(phase >> 20);
}

static void play(cudaStream_t stream, short *d_pcm, int note, int partials) {
    synthesize<<<1, SAMPLES, 0, stream>>>(d_pcm, note, partials);
    cudaStreamAddCallback(stream, on_finished, NULL, 0);
    while (sem_wait(&finished) != 0) {}
}

int main(void) {
    short pcm[SAMPLES], *d_pcm;
    cudaStream_t stream;
    long level = 0;
    sem_init(&finished, 0, 0);
    cudaMalloc((void **)&d_pcm, sizeof pcm);
    cudaStreamCreate(&stream);
    play(stream, d_pcm, 0, 1);

    for (int note = 1; note <= 3; note++) {
        struct timespec a, b;
        timespec_get(&a, TIME_UTC);
        play(stream, d_pcm, note, 600000);
        timespec_get(&b, TIME_UTC);
        printf("time: note %d %.3f ms\n", note, (b.tv_sec - a.tv_sec) * 1e3 + (b.tv_nsec - a.tv_nsec) / 1e6);
    }

    cudaMemcpy(pcm, d_pcm, sizeof pcm, cudaMemcpyDeviceToHost);
    for (int i = 0; i < SAMPLES; i++) level += pcm[i];
    printf("result: %ld\n", level);
    cudaFree(d_pcm);
    return 0;
}
