// Work of the kinds that people time, for accuracy.py. It is both a program and a library for the other timers.
//
// With no argument it runs each work once, in an NVTX range of its name. With one, it prints what each takes in a row
// of launches that the GPU runs with no pause, by events and with nothing recording.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <functional>
#include <string>
#include <vector>

#include "real_kernels.cuh"

namespace {

using Launch = std::function<void(cudaStream_t)>;

struct Work {
  std::string name;
  int kernels;  // 0 for a graph
  Launch launch;
};

constexpr int kFloats = 1 << 28;
constexpr std::size_t kScratch = 32 << 20;
float *in, *out;
__nv_bfloat16* halves;
void* scratch;
cudaStream_t own_stream;
std::vector<Work> works;

template <class... Parameters, class... Arguments>
Launch launch_of(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
  return [=](cudaStream_t stream) { kernel<<<grid, block, 0, stream>>>(arguments...); };
}

// A capture cannot hold the launch of a graph, and gets its kernels.
void add_graph(const std::string& name, int repeats, const Launch& node) {
  const auto body = [=](cudaStream_t stream) {
    for (int i = 0; i < repeats; ++i) node(stream);
  };
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(own_stream, cudaStreamCaptureModeGlobal);
  body(own_stream);
  cudaStreamEndCapture(own_stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  const auto launch = [=](cudaStream_t stream) {
    cudaStreamCaptureStatus status;
    cudaStreamIsCapturing(stream, &status);
    status == cudaStreamCaptureStatusActive ? body(stream) : void(cudaGraphLaunch(ready, stream));
  };
  works.push_back({"graph: " + name, 0, launch});
}

void add_short_blocks() {
  const auto add = [](const std::string& name, Launch launch) { works.push_back({"short: " + name, 1, launch}); };
  for (int power : {18, 20, 24, 28})
    add("scale 2^" + std::to_string(power), launch_of(scale, 1 << (power - 8), 256, in, out));
  for (int block : {32, 128, 256, 512, 1024})
    add("add in place by " + std::to_string(block), launch_of(add_one, (1 << 26) / block, block, out));
  add("count", launch_of(count_rare, 1 << 17, 1024, out));
  add("transpose", launch_of(transpose, {256, 256}, {32, 8}, in, out, 8192));
  add("stencil", launch_of(stencil, {256, 1024}, {32, 8}, in, out, 8192));
  add("gather", launch_of(gather, 1 << 16, 256, in, out, kFloats));
  add("softmax", launch_of(softmax, 65536, 1024, in, out));
}

void add_long_blocks() {
  const auto add = [](const std::string& name, Launch launch) { works.push_back({"long: " + name, 1, launch}); };
  add("strided add", launch_of(add_strided, 1056, 256, out, 1 << 26));
  add("sum", launch_of(sum, 1056, 256, in, out, 1 << 27));
  for (int steps : {1000, 5000, 50'000, 1'100'000})
    add("chain of " + std::to_string(steps), launch_of(chain, 528, 256, out, steps));
  for (int side : {256, 1024})
    add("tiled product " + std::to_string(side),
        launch_of(product, dim3(side / 32, side / 32), {32, 32}, in, out, side));
  add("bodies", launch_of(bodies, 128, 256, reinterpret_cast<const float4*>(in), out, 32768));
  add("Mandelbrot", launch_of(mandelbrot, {128, 128}, {16, 16}, out));
}

void add_tensor_cores() {
  static cublasHandle_t blas;
  cublasCreate(&blas);
  for (int side : {512, 1024, 2048, 4096, 8192}) {
    const auto launch = [side](cudaStream_t stream) {
      const float one = 1, zero = 0;
      cublasSetStream(blas, stream);
      cublasSetWorkspace(blas, scratch, kScratch);
      cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, side, side, side, &one, halves, CUDA_R_16BF, side,
                   halves + side * side, CUDA_R_16BF, side, &zero, out, CUDA_R_16BF, side, CUBLAS_COMPUTE_32F,
                   CUBLAS_GEMM_DEFAULT);
    };
    works.push_back({"tensor: bf16 product " + std::to_string(side), 1, launch});
  }
}

void add_cub() {
  const auto add = [](const std::string& name, auto call) {
    works.push_back({"CUB: " + name, 2, [=](cudaStream_t stream) { call(kScratch, stream); }});
  };
  add("sum", [](std::size_t bytes, cudaStream_t on) { cub::DeviceReduce::Sum(scratch, bytes, in, out, 1 << 26, on); });
  add("scan",
      [](std::size_t bytes, cudaStream_t on) { cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, 1 << 26, on); });
  add("histogram", [](std::size_t bytes, cudaStream_t on) {
    cub::DeviceHistogram::HistogramEven(scratch, bytes, in, reinterpret_cast<int*>(out), 257, -1.F, 1.F, 1 << 26, on);
  });
}

// Each row is short, and a rest follows it, so that the power limit plays no part.
double nanoseconds_in_a_row(const Work& work) {
  constexpr double kLongest = 8e6, kToQueueOne = 20e3;
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  const auto row = [&](int count) {
    wait_for<<<1, 1, 0, own_stream>>>(kToQueueOne * (count + 10) * std::max(work.kernels, 1));
    work.launch(own_stream);
    cudaEventRecord(start, own_stream);
    for (int i = 0; i < count; ++i) work.launch(own_stream);
    cudaEventRecord(stop, own_stream);
    cudaEventSynchronize(stop);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, stop);
    usleep(static_cast<useconds_t>(2000 * milliseconds));
    return milliseconds * 1e6;
  };
  const int count = static_cast<int>(std::clamp(kLongest / row(1), 2.0, 200.0));
  std::vector<double> times(5);
  for (double& time : times) time = (row(count) - row(0)) / count;
  std::sort(times.begin(), times.end());
  return times[2];
}

}  // namespace

extern "C" int set_up() {
  cudaStreamCreate(&own_stream);
  cudaMalloc(&in, 4L * kFloats), cudaMalloc(&out, 4L * kFloats), cudaMalloc(&halves, kFloats);
  cudaMalloc(&scratch, kScratch);
  noise<<<kFloats / 256, 256>>>(in), noise<<<kFloats / 256, 256>>>(out), noise<<<kFloats / 512, 256>>>(halves);
  works.push_back({"empty", 1, launch_of(empty, 1, 1)});
  add_graph("empty", 1, launch_of(empty, 1, 1));
  add_short_blocks(), add_long_blocks(), add_tensor_cores(), add_cub();
  add_graph("3 stencils", 3, launch_of(stencil, {256, 1024}, {32, 8}, in, out, 8192));
  add_graph("20 chains", 20, launch_of(chain, 528, 256, out, 2500));
  add_graph("1,000 tiny kernels", 1000, launch_of(add_one, 1, 1, out));
  return cudaDeviceSynchronize() == cudaSuccess ? static_cast<int>(works.size()) : 0;
}

extern "C" void run(int which, cudaStream_t stream) { works[which].launch(stream); }

int main(int argc, char**) {
  if (set_up() == 0) return 1;
  for (const Work& work : works) {
    if (argc > 1) {
      std::printf("%s\t%d\t%.0f\n", work.name.c_str(), work.kernels, nanoseconds_in_a_row(work));
    } else if (work.kernels != 0) {
      nvtxRangePush(work.name.c_str());
      work.launch(own_stream);
      nvtxRangePop();
    }
  }
  return cudaDeviceSynchronize();
}
