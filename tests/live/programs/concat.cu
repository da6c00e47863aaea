// concat.fatbin is this, from nvcc 13.5:
//   nvcc -fatbin --concat -gencode arch=compute_100a,code=[sm_100a,compute_100a] \
//     -gencode arch=compute_103,code=sm_103 -gencode arch=compute_107f,code=[sm_107f,compute_107f] concat.cu
__global__ void swap_ends(float* values) {
  __shared__ float tile[64];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[63 - threadIdx.x];
}
