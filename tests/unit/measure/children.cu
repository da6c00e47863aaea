// Compiled to a cubin, and never run.
extern "C" {
__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); }
}
