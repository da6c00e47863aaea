// What the programs of widened_programs.py are made of. Any change in the order of two accesses changes the digest.
//
// Each line of standard input is one run: a program's number, a mask of the waits to leave out, and 1 to wait for the
// device after every operation. Each run prints its digest.
#include <cuda.h>
#include <cuda_profiler_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

using Word = unsigned;
constexpr int kDeviceBuffers = 4;

__host__ __device__ Word stir(Word state, Word value) { return (state ^ value ^ (state >> 15)) * 2654435761U + 1; }

__device__ void linger(int microseconds) {
  const long long start = clock64();
  while (clock64() - start < microseconds * 1750LL) {
  }
}

// It reads as it starts and as it ends, and lets the next kernel start early at once.
__global__ void mix(volatile Word* to, const volatile Word* from, int microseconds) {
  cudaTriggerProgrammaticLaunchCompletion();
  const Word early = stir(*to, *from);
  linger(microseconds);
  if (early != 0) cudaGridDependencySynchronize();
  *to = stir(early, *from);
}

struct View {
  volatile Word* data;
  bool reachable;
};

__global__ void mix_view(View to, int microseconds) {
  linger(microseconds);
  if (to.reachable) *to.data = stir(*to.data, 7);
}

Word *device[kDeviceBuffers], *pinned, *managed, digest;
volatile Word* heap;
cudaStream_t legacy, blocking0, blocking1, nonblocking0, nonblocking1, capturing;
cudaEvent_t event[3], never_recorded, rejoined;
cudaMemPool_t pool, default_pool;
std::vector<cudaGraphExec_t> graphs;
std::vector<void*> scratch;
unsigned long long left_out;
int serial, reachable;

bool stays(int wait) { return (left_out >> wait & 1) == 0; }

void step() {
  if (serial != 0) cudaDeviceSynchronize();
}

void check(CUresult result) {
  if (result != CUDA_SUCCESS) std::exit(std::printf("driver error %d\n", result));
}

CUcontext context() {
  CUcontext current = nullptr;
  check(cuCtxGetCurrent(&current));
  return current;
}

void mix_with(cudaLaunchAttributeID id, cudaEvent_t marked, cudaStream_t stream, Word* to, Word* from, int length) {
  cudaLaunchAttribute attribute{id};
  if (id == cudaLaunchAttributeProgrammaticStreamSerialization)
    attribute.val.programmaticStreamSerializationAllowed = 1;
  if (id == cudaLaunchAttributeProgrammaticEvent) attribute.val.programmaticEvent.event = marked;
  if (id == cudaLaunchAttributeLaunchCompletionEvent) attribute.val.launchCompletionEvent.event = marked;
  const cudaLaunchConfig_t config{dim3(1), dim3(1), 0, stream, &attribute, 1};
  cudaLaunchKernelEx(&config, mix, to, from, length);
}

void begin_graph() { cudaStreamBeginCapture(capturing, cudaStreamCaptureModeRelaxed); }

void end_graph() {
  cudaGraph_t graph = nullptr;
  cudaStreamEndCapture(capturing, &graph);
  cudaGraphInstantiate(&graphs.emplace_back(), graph);
  cudaGraphDestroy(graph);
}

void fork_capture(cudaEvent_t fork, cudaStream_t into) {
  begin_graph();
  cudaEventRecord(fork, capturing);
  cudaStreamWaitEvent(into, fork);
  cudaEventRecord(rejoined, into);
  cudaStreamWaitEvent(capturing, rejoined);
  cudaGraph_t graph = nullptr;
  cudaStreamEndCapture(capturing, &graph);
  cudaGraphDestroy(graph);
}

void borrow_from_pool(cudaStream_t stream, Word* to, int length) {
  void* memory = nullptr;
  cudaMallocFromPoolAsync(&memory, 1 << 20, pool, stream);
  mix<<<1, 1, 0, stream>>>(to, to, length);
  cudaFreeAsync(memory, stream);
}

void trim_pool() {
  std::uint64_t held = 0;
  cudaMemPoolTrimTo(pool, 0);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &held);
  digest = stir(digest, held != 0);
}

void download(const Word* from) {
  Word value = 0;
  cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost);
  digest = stir(digest, value);
}

void upload(Word* to, Word value) { cudaMemcpy(to, &value, sizeof value, cudaMemcpyHostToDevice); }

void use_host_memory() {
  cudaMallocHost(&pinned, 4096);
  cudaMallocManaged(&managed, 4096);
  *pinned = 11, *managed = 12;
}

void set_up() {
  std::uint64_t all = UINT64_MAX;
  cudaMemPoolProps where{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
  for (Word*& buffer : device) cudaMalloc(&buffer, 4096);
  cudaMemPoolCreate(&pool, &where);
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all);
  cudaDeviceGetDefaultMemPool(&default_pool, 0);
  cudaMemPoolSetAttribute(default_pool, cudaMemPoolAttrReleaseThreshold, &all);
  cudaDeviceGetAttribute(&reachable, cudaDevAttrPageableMemoryAccess, 0);
  heap = new Word;
  for (cudaStream_t* stream : {&blocking0, &blocking1}) cudaStreamCreate(stream);
  for (cudaStream_t* stream : {&nonblocking0, &nonblocking1, &capturing})
    cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
  for (cudaEvent_t* each : {&never_recorded, &rejoined}) cudaEventCreateWithFlags(each, cudaEventDisableTiming);
  cudaFuncAttributes loaded;  // or the first launch of each would wait
  cudaFuncGetAttributes(&loaded, mix);
  cudaFuncGetAttributes(&loaded, mix_view);
}

void run(void (*program)()) {
  digest = *heap = 1;
  for (int i = 0; i < kDeviceBuffers; ++i) upload(device[i], i + 1);
  for (cudaEvent_t& each : event) cudaEventCreateWithFlags(&each, cudaEventDisableTiming);
  cudaDeviceSynchronize();
  program();
  cudaDeviceSynchronize();
  for (const Word* buffer : device) download(buffer);
  digest = stir(digest, *heap);
  if (pinned != nullptr) digest = stir(stir(digest, *pinned), *managed), cudaFreeHost(pinned), cudaFree(managed);
  pinned = nullptr;
  for (cudaEvent_t each : event) cudaEventDestroy(each);
  for (cudaGraphExec_t graph : graphs) cudaGraphExecDestroy(graph);
  for (void* memory : scratch) cudaFreeAsync(memory, legacy);
  graphs.clear(), scratch.clear();
}

int run_all(void (*const* programs)()) {
  set_up();
  for (int number = 0; std::scanf("%d %llu %d", &number, &left_out, &serial) == 3;) {
    run(programs[number]);
    if (const cudaError_t error = cudaGetLastError()) return std::printf("%d: %s\n", number, cudaGetErrorString(error));
    std::printf("%u\n", digest);
  }
  return 0;
}
