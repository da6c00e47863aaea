#include "report/sentences/spellings.hpp"

#include <array>

namespace kerntime {
namespace {

constexpr std::array<Spelling, 5> kSpellings = {{
    {"cudaDeviceSynchronize()", "cudaEventSynchronize()", "cudaEventRecord()", "cudaEventRecord(event, stream)",
     "cudaStreamWaitEvent()",
     "do more in each kernel, for example by moving the loop into it, or replay the launches as a CUDA graph.",
     "copy to or from pinned memory (cudaMallocHost), and wait once, where the data is needed."},
    {"torch.cuda.synchronize()", "synchronize()", "record()", "event.record(stream)", "stream.wait_event()",
     "give each operator more data, fuse them with torch.compile(), or replay them as a CUDA graph.",
     "copy from or to pinned memory with non_blocking=True, and wait once, where the data is needed."},
    {"cupy.cuda.Device().synchronize()", "synchronize()", "record()", "event.record(stream)", "stream.wait_event()",
     "give each operation more data, fuse them with cupy.fuse(), or capture them as a graph.",
     "keep the array on the GPU, and copy it once, where the host needs it."},
    {"block_until_ready() on the result", "synchronize()", "record()", "event.record(stream)", "stream.wait_event()",
     "put the whole loop inside jax.jit(), with jax.lax.scan() or fori_loop().",
     "keep the array on the GPU, and fetch it once, where the host needs it."},
    {"numba.cuda.synchronize()", "synchronize()", "record()", "event.record(stream)", "event.wait(stream)",
     "do more in each kernel, for example by moving the loop into it.",
     "pass device arrays to the kernel, and call copy_to_host() once, where the host needs the data."},
}};

}  // namespace

const Spelling& spelling_in(Framework framework) { return kSpellings.at(static_cast<std::size_t>(framework)); }

}  // namespace kerntime
