// A host function reads each pinned download in stream order, and one final wait protects the totals it wrote.
// expect: clean
// needs: --watch-memory
#include <cstdio>

constexpr int kSamples = 8192, kFrames = 5;

struct Meter {
    unsigned *samples;
    unsigned long long energy[kFrames];
    int frames;
};

__global__ void synthesise(unsigned *out, unsigned frame, int partials) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, phase = i + frame * kSamples;
    for (int p = 0; p < partials; ++p) phase = (phase ^ (phase >> 12)) * 48271u + 5u;
    out[i] = phase & 1023u;
}

static void CUDART_CB measure(void *data) {
    Meter *m = static_cast<Meter *>(data);
    unsigned long long e = 0;
    for (int i = 0; i < kSamples; ++i) e += m->samples[i] * m->samples[i];
    m->energy[m->frames++] = e;
}

int main() {
    Meter meter{};
    unsigned *d_samples;
    cudaMallocHost(&meter.samples, kSamples * sizeof(unsigned));
    cudaMalloc(&d_samples, kSamples * sizeof(unsigned));
    cudaStream_t audio;
    cudaStreamCreate(&audio);
    unsigned *const landing = meter.samples;

    for (int f = 0; f < kFrames; ++f) {
        synthesise<<<kSamples / 128, 128, 0, audio>>>(d_samples, f, 200000);
        cudaMemcpyAsync(landing, d_samples, kSamples * sizeof(unsigned), cudaMemcpyDeviceToHost, audio);
        cudaLaunchHostFunc(audio, measure, &meter);
    }
    cudaStreamSynchronize(audio);

    for (int f = 0; f < meter.frames; ++f) printf("frame %d energy %llu\n", f, meter.energy[f]);
    cudaStreamDestroy(audio);
    cudaFree(d_samples);
    cudaFreeHost(landing);
    return 0;
}
