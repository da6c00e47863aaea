// Makes one mistake, then ends in the way that its argument names.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

__global__ void store(int* to) { *to = 1; }

int main(int, char** argv) {
  const std::string ending = argv[1];
  int* value;
  cudaMalloc(&value, sizeof(int));
  store<<<1, 1>>>(value);
  cudaDeviceSynchronize();  // expect: redundant-sync
  store<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  cudaFree(value);
  usleep(600000);  // long enough for the GPU's records to be flushed

  if (ending == "abort") std::abort();
  if (ending == "kill") raise(SIGKILL);
  if (ending == "await") {
    std::puts("ready");
    std::fflush(stdout);
    sleep(60);
  }
  if (ending == "_exit") _exit(7);
  if (ending == "exec") execl(argv[0], argv[0], "return", nullptr);
  if (ending == "fault") {
    store<<<1, 1>>>(nullptr);
    return cudaDeviceSynchronize() == cudaErrorIllegalAddress ? 0 : 1;
  }
  if (ending == "fork") {
    int status = 1;
    if (fork() == 0) std::exit(0);
    wait(&status);
    return status;
  }
  try {
    if (ending == "throw") throw std::runtime_error("caught below");
  } catch (const std::runtime_error&) {
  }
  return 0;
}
