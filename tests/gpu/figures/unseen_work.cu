// Most cases spin the GPU for 500 µs. Each prints a host clock round the call and a wait, and then kerntime::time.
#include <cuda.h>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <kerntime/kerntime.hpp>
#define OK(x) \
  if (int e = (x)) throw std::runtime_error(std::string(#x " gave ") + std::to_string(e))
constexpr long kSpin = 500'000;
__global__ void spin(long ns) {
  long a, b;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(a));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(b));
  while (b - a < ns);
}
__global__ void tiny() {}
__global__ void parent_forget() { spin<<<1, 1, 0, cudaStreamFireAndForget>>>(kSpin); }
__global__ void parent_tail() { spin<<<1, 1, 0, cudaStreamTailLaunch>>>(kSpin); }
__global__ void decide(cudaGraphConditionalHandle h) { cudaGraphSetConditional(h, 1); }
__global__ void start_graph(cudaGraphExec_t g) { cudaGraphLaunch(g, cudaStreamGraphTailLaunch); }
template <int Keep>
__global__ void read_all(const float4* in, int n, float* out) {
  float sum = 0;
  unsigned long long policy;
  if (Keep) asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float4 v;
    if (Keep)
      asm volatile("ld.global.L2::cache_hint.v4.f32 {%0,%1,%2,%3}, [%4], %5;"
                   : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
                   : "l"(in + i), "l"(policy));
    else
      asm volatile("ld.global.v4.f32 {%0,%1,%2,%3}, [%4];" : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(in + i));
    sum += v.x + v.y + v.z + v.w;
  }
  if (sum == 12345.f) *out = sum;
}
cudaStream_t stream;
template <class F>
cudaGraph_t captured(F f) {
  cudaGraph_t g;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  f();
  OK(cudaStreamEndCapture(stream, &g));
  return g;
}
cudaGraphExec_t ready(cudaGraph_t g, unsigned flags = 0) {
  cudaGraphExec_t x;
  OK(cudaGraphInstantiate(&x, g, flags));
  if (flags) OK(cudaGraphUpload(x, stream));
  return x;
}
void show(
    const char* name, std::function<void()> f, std::function<void()> wait = [] {}, bool warm = false) {
  std::vector<double> wall;
  for (int i = 0; i < 7; ++i) {
    const auto a = std::chrono::steady_clock::now();
    f(), wait();
    OK(cudaDeviceSynchronize());
    wall.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - a).count());
  }
  std::ranges::sort(wall);
  const kerntime::Result result = kerntime::time(f, {.warm = warm, .budget_seconds = 0.15});
  printf("%s\t%.1f\t%.1f\t%s\n", name, wall[3], result.median_ns / 1000, result.note.c_str()), fflush(stdout);
}
template <class F>
void attempt(F f) {
  try {
    f();
  } catch (const std::exception& e) {
    std::cerr << e.what() << std::endl;
  }
}
int main() {
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  attempt([] { show("plain", [] { spin<<<1, 1, 0, stream>>>(kSpin); }); });
  attempt([] {
    const int n = 8 << 16;
    float4* in;
    cudaMalloc(&in, 16L * n + 16), cudaMemset(in, 0, 16L * n), cudaDeviceSynchronize();
    const auto plain = [&] { read_all<0><<<132, 256, 0, stream>>>(in, n, &in[n].x); };
    const auto keep = [&] { read_all<1><<<132, 256, 0, stream>>>(in, n, &in[n].x); };
    show("read, cold", plain), show(
                                   "read, warm", plain, [] {}, true);
    show("read with evict_last, cold", keep), show("read, cold, after that", plain);
    cudaCtxResetPersistingL2Cache();
    cudaStreamAttrValue v{};
    v.accessPolicyWindow = {in, 16UL * n, 1.f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    OK(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &v));
    show("read in a persisting window, cold", plain);
    v.accessPolicyWindow.num_bytes = 0;
    cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &v), cudaCtxResetPersistingL2Cache();
  });
  attempt([] {
    auto x = ready(captured([] { spin<<<1, 1, 0, stream>>>(kSpin); }));
    show("graph", [=] { cudaGraphLaunch(x, stream); });
  });
  attempt([] {
    cudaGraph_t g;
    cudaGraphConditionalHandle h;
    OK(cudaGraphCreate(&g, 0));
    OK(cudaGraphConditionalHandleCreate(&h, g));
    void* first_arguments[] = {&h};
    cudaKernelNodeParams k{(void*)decide, 1, 1, 0, first_arguments};
    cudaGraphNode_t first, branch, inner;
    OK(cudaGraphAddKernelNode(&first, g, nullptr, 0, &k));
    cudaGraphNodeParams p = {cudaGraphNodeTypeConditional};
    p.conditional.handle = h, p.conditional.type = cudaGraphCondTypeIf, p.conditional.size = 1;
    OK(cudaGraphAddNode(&branch, g, &first, nullptr, 1, &p));
    long ns = kSpin;
    void* arguments[] = {&ns};
    cudaKernelNodeParams body{(void*)spin, 1, 1, 0, arguments};
    OK(cudaGraphAddKernelNode(&inner, p.conditional.phGraph_out[0], nullptr, 0, &body));
    auto x = ready(g);
    show("graph with an IF node", [=] { cudaGraphLaunch(x, stream); });
  });
  attempt([] { show("child kernel, fire and forget", [] { parent_forget<<<1, 1, 0, stream>>>(); }); });
  attempt([] { show("child kernel, tail launch", [] { parent_tail<<<1, 1, 0, stream>>>(); }); });
  attempt([] {
    auto inner = ready(captured([] { spin<<<1, 1, 0, stream>>>(kSpin); }), cudaGraphInstantiateFlagDeviceLaunch);
    auto outer = ready(captured([=] { start_graph<<<1, 1, 0, stream>>>(inner); }));
    show("graph launched by a kernel", [=] { cudaGraphLaunch(outer, stream); });
  });
  attempt([] {
    char* p;
    cudaMallocManaged(&p, 8 << 20), memset(p, 1, 8 << 20);
    show("8 MiB of managed memory prefetched out and back", [=] {
      tiny<<<1, 1, 0, stream>>>();
      cudaMemPrefetchAsync(p, 8 << 20, {cudaMemLocationTypeHost, 0}, 0, stream);
      cudaMemPrefetchAsync(p, 8 << 20, {cudaMemLocationTypeDevice, 0}, 0, stream);
    });
  });
  attempt([] {
    CUcontext second;
    OK(cuCtxCreate(&second, nullptr, 0, 0));
    cuCtxPopCurrent(nullptr);
    show(
        "second context",
        [=] { tiny<<<1, 1>>>(), cuCtxPushCurrent(second), spin<<<1, 1>>>(kSpin), cuCtxPopCurrent(nullptr); },
        [=] { cuCtxPushCurrent(second), cuCtxSynchronize(), cuCtxPopCurrent(nullptr); });
  });
}
