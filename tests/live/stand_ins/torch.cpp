// The native half of a stand-in for PyTorch. Its functions have PyTorch's symbols, and make the calls that those make.
#include <cuda.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace {

CUfunction spin = nullptr;
CUdeviceptr on_device = 0;

void use_device() {
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
}

void launch(unsigned microseconds) {
  cuLaunchKernel(spin, 64, 1, 1, 256, 1, 1, microseconds, nullptr, nullptr, nullptr);
}

void download() {
  float value = 0;
  cuMemcpyDtoHAsync(&value, on_device, sizeof value, nullptr);
  cuStreamSynchronize(nullptr);
}

void read_value() {
  static void* pinned = nullptr;
  if (pinned == nullptr) cuMemHostAlloc(&pinned, sizeof(float), 0);
  cuMemcpyDtoHAsync(pinned, on_device, sizeof(float), nullptr);
  cuStreamSynchronize(nullptr);
}

void upload() {
  const float value = 0;
  cuMemcpyHtoDAsync(on_device, &value, sizeof value, nullptr);
  cuStreamSynchronize(nullptr);
}

}  // namespace

#define OPERATOR(name, body)                                     \
  namespace at::_ops {                                           \
  struct name {                                                  \
    static void call([[maybe_unused]] unsigned amount) { body; } \
  };                                                             \
  }                                                              \
  extern "C" void op_##name(unsigned amount) { at::_ops::name::call(amount); }

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): PyTorch's names
OPERATOR(mm, launch(amount))
OPERATOR(add_Tensor, launch(amount))
OPERATOR(item, read_value())
OPERATOR(is_nonzero, item::call(amount))
OPERATOR(nonzero, launch(1); download())
OPERATOR(index_Tensor, nonzero::call(amount); launch(1))
OPERATOR(to_dtype_layout, amount != 0 ? upload() : download())
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

namespace torch::autograd {

// One thread runs every backward pass, while the caller waits.
class Engine {
 public:
  void execute(unsigned microseconds, unsigned pause) {
    std::unique_lock guard(lock_);
    pause_ = std::chrono::microseconds(pause);
    task_ = microseconds;
    changed_.notify_all();
    changed_.wait(guard, [&] { return task_ == 0; });
  }

 private:
  [[noreturn]] void thread_init() {
    use_device();
    for (std::unique_lock guard(lock_);; changed_.notify_all()) {
      changed_.wait(guard, [&] { return task_ != 0; });
      std::this_thread::sleep_for(pause_);
      at::_ops::mm::call(task_);
      task_ = 0;
    }
  }

  std::mutex lock_;
  std::condition_variable changed_;
  unsigned task_ = 0;
  std::chrono::microseconds pause_{};
  std::thread thread_{[this] { thread_init(); }};
};

}  // namespace torch::autograd

extern "C" void run_backward(unsigned microseconds, unsigned pause) {
  static auto& engine = *new torch::autograd::Engine;
  engine.execute(microseconds, pause);
}

// It gives the time blocked, which PyTorch counts too.
extern "C" long synchronize() {
  const auto start = std::chrono::steady_clock::now();
  cuCtxSynchronize();
  return (std::chrono::steady_clock::now() - start).count();
}

extern "C" void start() {
  cuInit(0);
  use_device();
  cuModuleGetFunction(&spin, nullptr, "spin");
  cuMemAlloc(&on_device, 1024);
}
