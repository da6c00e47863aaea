#include "report/sentences/spellings.hpp"

#include <array>

namespace kerntime {
namespace {

constexpr std::array<Spelling, 5> kSpellings = {{
    {"cudaDeviceSynchronize()", "cudaEventSynchronize()", "cudaEventRecord()", "cudaEventRecord(event, stream)",
     "cudaStreamWaitEvent()",
     "do more in each kernel, for example by moving the loop into it, or replay the launches as a CUDA graph.",
     "copy to or from pinned memory (cudaMallocHost), and wait once, where the data is needed.",
     "allocate the buffer once with cudaMallocHost(), or pin it with cudaHostRegister().",
     "compile once, and pass what changes as arguments.",
     "call cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH)."},
    {"torch.cuda.synchronize()", "synchronize()", "record()", "event.record(stream)", "stream.wait_event()",
     "give each operator more data, fuse them with torch.compile(), or replay them as a CUDA graph.",
     "copy from or to pinned memory with non_blocking=True, and wait once, where the data is needed.",
     "give the DataLoader pin_memory=True, or keep one tensor made with pin_memory=True and copy_() through it.",
     "pad the inputs to one shape, or give torch.compile() dynamic=True. TORCH_LOGS=recompiles says what changed.",
     "call torch.set_float32_matmul_precision(\"high\"), or use torch.autocast()."},
    {"cupy.cuda.Device().synchronize()", "synchronize()", "record()", "event.record(stream)", "stream.wait_event()",
     "give each operation more data, fuse them with cupy.fuse(), or capture them as a graph.",
     "keep the array on the GPU, and copy it once, where the host needs it.",
     "keep one array from cupyx.empty_pinned(), and copy through it.",
     "make the kernel once, and pass what changes as arguments.", "set CUPY_TF32=1."},
    {"block_until_ready() on the result", "synchronize()", "record()", "event.record(stream)", "stream.wait_event()",
     "put the whole loop inside jax.jit(), with jax.lax.scan() or fori_loop().",
     "keep the array on the GPU, and fetch it once, where the host needs it.",
     "keep the array on the GPU from one round to the next.",
     "call jax.jit() once, outside the loop, and keep shapes and static arguments fixed.",
     "set jax_default_matmul_precision to \"tensorfloat32\"."},
    {"numba.cuda.synchronize()", "synchronize()", "record()", "event.record(stream)", "event.wait(stream)",
     "do more in each kernel, for example by moving the loop into it.",
     "pass device arrays to the kernel, and call copy_to_host() once, where the host needs the data.",
     "keep one array from numba.cuda.pinned_array(), and copy through it.", "define the kernel once, outside the loop.",
     "allow TF32 in the library that makes them."},
}};

}  // namespace

const Spelling& spelling_in(Framework framework) { return kSpellings.at(static_cast<std::size_t>(framework)); }

}  // namespace kerntime
