// Uses host-visible memory in the way that its argument names. It never prints a value that a race decides.
// A comment labels a line for the scenarios that it lists: an access that is "early", or a wait that is "needed",
// "redundant", or to be "kept" (needed, though kerntime may be unable to tell).
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

constexpr int kPage = 4096;
constexpr int kCount = 16384;
constexpr int kBytes = kCount * sizeof(int);

volatile int sink;

__global__ void fill(int* to, int count, int value) {
  const long long start = clock64();
  while (clock64() - start < 2'000'000) {
  }
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = value;
}

void check(bool succeeded, const char* what) {
  if (succeeded) return;
  std::printf("failed: %s\n", what);
  std::exit(1);
}

void print_sum(const int* values, int count = kCount) {
  std::printf("sum: %d\n", std::accumulate(values, values + count, 0));
}

int* device_array() {
  int* array;
  check(cudaMalloc(&array, kBytes) == cudaSuccess, "cudaMalloc");
  return array;
}

int* pinned_array(int bytes = kBytes, unsigned flags = cudaHostAllocDefault) {
  int* array;
  check(cudaHostAlloc(&array, bytes, flags) == cudaSuccess, "cudaHostAlloc");
  return array;
}

int* managed_array(int bytes = kBytes) {
  int* array;
  check(cudaMallocManaged(&array, bytes) == cudaSuccess, "cudaMallocManaged");
  return array;
}

char* fresh_pages(std::size_t bytes, int protection) {
  return static_cast<char*>(mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

// Gives the address at which kernels reach the memory.
int* register_array(int* array, std::size_t bytes) {
  int* on_device;
  check(cudaHostRegister(array, bytes, cudaHostRegisterMapped) == cudaSuccess, "cudaHostRegister");
  check(cudaHostGetDevicePointer(&on_device, array, 0) == cudaSuccess, "cudaHostGetDevicePointer");
  return on_device;
}

void start_download(int* to, int* device, int value, int bytes = kBytes) {
  fill<<<1, 256>>>(device, kCount, value);
  cudaMemcpyAsync(to, device, bytes, cudaMemcpyDeviceToHost);
}

// A blocking copy. It covers all earlier work, so only the host's accesses keep an earlier wait from being redundant.
void print_device_sum(const int* device, int first = 0) {
  std::vector<int> values(kCount);
  cudaMemcpy(values.data(), device, kBytes, cudaMemcpyDeviceToHost);
  print_sum(values.data() + first, kCount - first);
}

void early_download() {
  int *device = device_array(), *pinned = pinned_array();
  start_download(pinned, device, 1);
  sink = pinned[0];  // early: download
  cudaDeviceSynchronize();
  print_sum(pinned);
}

void early_overwrite() {
  int *device = device_array(), *pinned = pinned_array();
  std::fill_n(pinned, kCount, 2);
  fill<<<1, 256>>>(device, kCount, 1);
  cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyHostToDevice);
  sink = pinned[1];  // reading the source is no fault
  pinned[0] = 3;     // early: overwrite
  print_device_sum(device, 1);
}

void early_read(int* on_host, int* on_device) {
  fill<<<1, 256>>>(on_device, kCount, 1);
  sink = on_host[0];  // early: mapped managed registered
  cudaDeviceSynchronize();
  print_sum(on_host);
}

void early_mapped() {
  int* mapped = pinned_array(kBytes, cudaHostAllocMapped);
  early_read(mapped, mapped);
}

void early_managed() {
  int* managed = managed_array();
  early_read(managed, managed);
}

void early_registered() {
  int* pages = reinterpret_cast<int*>(fresh_pages(kBytes, PROT_READ | PROT_WRITE));
  early_read(pages, register_array(pages, kBytes));
}

void untouched() {
  int *device = device_array(), *pinned = pinned_array();
  start_download(pinned, device, 1);
  cudaDeviceSynchronize();  // redundant: untouched
  start_download(pinned, device, 2);
  cudaDeviceSynchronize();  // needed: untouched
  print_sum(pinned);
  print_device_sum(device);
}

// The host reads only the two ends, which share their pages with the rest of the heap.
void unaligned() {
  int* device = device_array();
  std::vector<int> values(3000);
  int* const first = values.data() + 5;
  const int count = 2990;
  int* on_device = register_array(first, count * sizeof(int));
  fill<<<1, 256>>>(on_device, count, 4);
  values.front() = values.back() = 9;
  cudaDeviceSynchronize();  // kept: unaligned
  std::printf("ends: %d %d %d\n", first[0], first[count - 1], values.front());
  fill<<<1, 256>>>(device, kCount, 1);
  print_device_sum(device);
  cudaHostUnregister(first);
}

void files() {
  int *device = device_array(), *pinned = pinned_array();
  std::FILE *raw = std::tmpfile(), *buffered = std::tmpfile();
  check(raw != nullptr && buffered != nullptr, "tmpfile");
  start_download(pinned, device, 1);
  cudaDeviceSynchronize();  // needed: files
  check(write(fileno(raw), pinned, kBytes) == kBytes, "write");
  start_download(pinned, device, 2);
  cudaDeviceSynchronize();  // needed: files
  check(std::fwrite(pinned, 1, kBytes, buffered) == kBytes, "fwrite");

  lseek(fileno(raw), 0, SEEK_SET);
  std::rewind(buffered);
  cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();  // needed: files
  check(read(fileno(raw), pinned, kBytes) == kBytes, "read");
  cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();  // needed: files
  check(std::fread(pinned, 1, kBytes, buffered) == kBytes, "fread");
  print_device_sum(device);
  print_sum(pinned);
}

char* own_page;
volatile std::sig_atomic_t own_faults, faults_on_own_stack;

void open_own_page(int, siginfo_t* fault, void*) {
  if (fault->si_addr != own_page) _exit(9);
  stack_t stack;
  sigaltstack(nullptr, &stack);
  own_faults = own_faults + 1;
  faults_on_own_stack = faults_on_own_stack + ((stack.ss_flags & SS_ONSTACK) != 0);
  mprotect(own_page, kPage, PROT_READ | PROT_WRITE);
}

void install_handler(int flags) {
  own_page = fresh_pages(kPage, PROT_NONE);
  struct sigaction action = {};
  action.sa_sigaction = open_own_page;
  action.sa_flags = SA_SIGINFO | flags;
  check(sigaction(SIGSEGV, &action, nullptr) == 0, "sigaction");
}

void fault_both_ways(int* device, int* pinned) {
  start_download(pinned, device, 2);
  *static_cast<volatile char*>(own_page) = 1;
  cudaDeviceSynchronize();  // needed: handler handler_stack
  print_sum(pinned);
  print_device_sum(device);
  struct sigaction current;
  sigaction(SIGSEGV, nullptr, &current);
  std::printf("faults: %d, on its stack: %d, still installed: %d\n", own_faults, faults_on_own_stack,
              current.sa_sigaction == open_own_page);
}

// Installed while pages are guarded already.
void handler() {
  int *device = device_array(), *pinned = pinned_array();
  start_download(pinned, device, 1);
  install_handler(0);
  fault_both_ways(device, pinned);
}

// Installed before CUDA starts, on a stack that cannot overflow unnoticed.
void handler_stack() {
  stack_t stack = {};
  stack.ss_size = SIGSTKSZ;
  char* pages = fresh_pages(kPage + stack.ss_size, PROT_READ | PROT_WRITE);
  mprotect(pages, kPage, PROT_NONE);
  stack.ss_sp = pages + kPage;
  check(sigaltstack(&stack, nullptr) == 0, "sigaltstack");
  install_handler(SA_ONSTACK);
  fault_both_ways(device_array(), pinned_array());
}

void sum_in_threads(const int* values, bool block_signals) {
  constexpr int kThreads = 4, kShare = kCount / kThreads;
  int sums[kThreads];
  std::vector<std::thread> threads;
  for (int part = 0; part < kThreads; ++part) {
    threads.emplace_back([&, part] {
      sigset_t all;
      sigfillset(&all);
      if (block_signals) pthread_sigmask(SIG_BLOCK, &all, nullptr);
      sums[part] = std::accumulate(values + part * kShare, values + (part + 1) * kShare, 0);
    });
  }
  for (std::thread& thread : threads) thread.join();
  print_sum(sums, kThreads);
}

void workers(bool block_signals) {
  int *device = device_array(), *pinned = pinned_array();
  for (int round = 1; round <= 3; ++round) {
    start_download(pinned, device, round);
    cudaDeviceSynchronize();  // kept: workers deaf_workers
    sum_in_threads(pinned, block_signals);
  }
  print_device_sum(device);
}

void neighbours() {
  constexpr int kFew = 64;
  int *device = device_array(), *result = pinned_array(kFew * sizeof(int)), *other = pinned_array(kFew * sizeof(int));
  check(std::abs(reinterpret_cast<char*>(other) - reinterpret_cast<char*>(result)) < kPage, "allocating side by side");
  start_download(result, device, 5, kFew * sizeof(int));
  std::fill_n(other, kFew, 6);
  cudaDeviceSynchronize();  // kept: neighbours
  print_sum(other, kFew);
  print_sum(result, kFew);
  print_device_sum(device);
}

int callback_sum;

void sum_in_callback(void* pinned) {
  const int* values = static_cast<int*>(pinned);
  callback_sum = std::accumulate(values, values + kCount, 0);
}

void host_function() {
  int *device = device_array(), *pinned = pinned_array();
  start_download(pinned, device, 7);
  cudaLaunchHostFunc(nullptr, sum_in_callback, pinned);
  start_download(pinned, device, 8);
  cudaDeviceSynchronize();  // kept: host_function
  print_sum(&callback_sum, 1);
  print_device_sum(device);
}

void halves() {
  int *device = device_array(), *managed = managed_array(2 * kBytes);
  fill<<<1, 256>>>(managed, kCount, 1);
  std::fill_n(managed + kCount, kCount, 2);
  cudaDeviceSynchronize();  // kept: halves
  print_sum(managed, 2 * kCount);
  fill<<<1, 256>>>(device, kCount, 3);
  print_device_sum(device);
}

// The pinned pages are still guarded when it dies.
void crash() {
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  start_download(pinned_array(), device_array(), 1);
  cudaDeviceSynchronize();
  std::puts("about to crash");
  std::fflush(stdout);
  *static_cast<volatile char*>(fresh_pages(kPage, PROT_NONE)) = 1;
}

int main(int, char** argv) {
  const std::map<std::string, void (*)()> scenarios = {
      {"download", early_download},
      {"overwrite", early_overwrite},
      {"mapped", early_mapped},
      {"managed", early_managed},
      {"registered", early_registered},
      {"untouched", untouched},
      {"unaligned", unaligned},
      {"files", files},
      {"handler", handler},
      {"handler_stack", handler_stack},
      {"workers", [] { workers(false); }},
      {"deaf_workers", [] { workers(true); }},
      {"neighbours", neighbours},
      {"host_function", host_function},
      {"halves", halves},
      {"crash", crash},
  };
  scenarios.at(argv[1])();
  check(cudaGetLastError() == cudaSuccess, "a CUDA call");
}
