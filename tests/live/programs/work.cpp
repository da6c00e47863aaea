// Ways of giving the GPU work, beyond one thread's launches on one device.
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <ctime>
#include <thread>

#include "gpu.hpp"

namespace {

template <bool kWorkerWaits>
void thread_inside_timer() {
  CUfunction scale = start_with("scale");
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context));
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  std::thread([&] {
    check(cuCtxSetCurrent(context));
    launch(scale);
    if (kWorkerWaits) check(cuCtxSynchronize());
  }).join();
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @after_join
  check(cuCtxSynchronize());
}

void many_threads() {
  std::array<std::thread, 8> workers;
  for (std::thread& worker : workers) {
    worker = std::thread([] {
      CUfunction scale = start_with("scale");
      for (int i = 0; i < 1000; ++i) launch(scale);
      check(cuCtxSynchronize());
    });
  }
  for (std::thread& worker : workers) worker.join();
}

void wait_on_other_device() {
  std::array<CUcontext, 2> contexts{};
  CUfunction first = start_with("on_first");
  CUfunction second = kernel("on_second");
  check(cuDevicePrimaryCtxRetain(&contexts[0], 0));
  check(cuDevicePrimaryCtxRetain(&contexts[1], 1));
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(first);
  check(cuCtxSetCurrent(contexts[1]));
  launch(second);
  check(cuCtxSynchronize());
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @one_device_awaited
  check(cuCtxSetCurrent(contexts[0]));
  check(cuCtxSynchronize());
}

void capture() {
  CUfunction step = start_with("step");
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch(step, stream);
  launch(step, stream);
  check(cuStreamEndCapture(stream, &graph));
  clock_gettime(CLOCK_MONOTONIC, &stop);
  check(cuGraphInstantiateWithFlags(&executable, graph, 0));
  for (int i = 0; i < 3; ++i) check(cuGraphLaunch(executable, stream));
  check(cuStreamSynchronize(stream));
}

void host_function() {
  CUfunction scale = start_with("scale");
  int answer = 0;
  const CUhostFn set_answer = [](void* data) { *static_cast<int*>(data) = 42; };
  launch(scale);
  check(cuLaunchHostFunc(nullptr, set_answer, &answer));
  check(cuCtxSynchronize());  // @after_host_function
  std::printf("%d\n", answer);
  launch(scale);
  check(cuCtxSynchronize());
}

void ranges() {
  CUfunction forward = start_with("forward");
  CUfunction backward = kernel("backward");
  CUfunction outside = kernel("outside");
  nvtxRangePushA("training step");
  launch(forward);
  nvtxRangePushA("gradients");
  launch(backward);
  nvtxRangePop();
  nvtxRangePop();
  launch(outside);
  check(cuCtxSynchronize());
}

void wait_between_headings(const char* kernel_name) {
  CUfunction function = start_with(kernel_name);
  launch(function);
  check(cuCtxSynchronize());  // @before_heading
  std::puts("heading");
  std::fflush(stdout);
  launch(function);
  check(cuCtxSynchronize());
}

void block_too_large() {
  CUfunction scale = start_with("scale");
  std::printf("%d\n", cuLaunchKernel(scale, 1, 1, 1, 2048, 1, 1, 0, nullptr, nullptr, nullptr));  // @too_large
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"thread_only_launches", thread_inside_timer<false>},
                          {"thread_waits", thread_inside_timer<true>},
                          {"many_threads", many_threads},
                          {"wait_on_other_device", wait_on_other_device},
                          {"capture", capture},
                          {"host_function", host_function},
                          {"ranges", ranges},
                          {"printing_kernel", [] { wait_between_headings("greet"); }},
                          {"silent_kernel", [] { wait_between_headings("scale"); }},
                          {"block_too_large", block_too_large},
                          {"no_kernel", [] { use_device(); }}});
}
