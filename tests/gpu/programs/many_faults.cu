// One kernel faults 512 MiB in. The argument says what the program does next, while CUPTI is being flushed.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

constexpr size_t kCount = 1 << 27;

__global__ void bump(unsigned* values) { ++values[blockIdx.x * blockDim.x + threadIdx.x]; }

int main(int, char** arguments) {
  const std::string next = arguments[1];
  unsigned* values;
  cudaMallocManaged(&values, kCount * sizeof(unsigned));
  for (size_t i = 0; i < kCount; i += 1024) values[i] = 1;
  bump<<<kCount / 256, 256>>>(values);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  if (next == "reset") return cudaDeviceReset();
  for (int child = 0; next == "fork" && child < 10; ++child) {
    if (fork() == 0) alarm(5), std::exit(0);
    if (int status = 0; wait(&status) < 0 || status != 0) return 2;
  }
}
