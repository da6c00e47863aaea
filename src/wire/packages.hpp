// All that kerntime knows of packages and libraries, as one table. It is here because the probe asks it too, and so
// nothing in this file allocates. resolve/packages applies it to the frames of a trace.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/text.hpp"

namespace kerntime {

using Traits = std::uint64_t;

namespace trait {
enum : Traits {
  // Whose code it is.
  driver = 1ULL << 0U,
  runtime = 1ULL << 1U,   // the CUDA runtime, and what nvcc generates to call it
  tool = 1ULL << 2U,      // it watches those two
  library = 1ULL << 3U,   // installed, wherever it lies. A function is so even when it is linked into the program
  standard = 1ULL << 4U,  // the language's own, which only its name shows where there are no lines
  thrust = 1ULL << 5U,
  torch = 1ULL << 6U,
  cupy = 1ULL << 7U,
  jax = 1ULL << 8U,
  numba = 1ULL << 9U,
  framework = torch | cupy | jax | numba,
  // What it is to its caller.
  plumbing = 1ULL << 10U,     // it only passes a call on, and is no use as a place
  decorator = 1ULL << 11U,    // the function inside it is what the user called
  clock = 1ULL << 12U,        // it is a clock read, though it has a frame
  timeit = 1ULL << 13U,       // it times code for its caller
  timeit_loop = 1ULL << 14U,  // and reads the clock here
  prints = 1ULL << 15U,
  synchronizes = 1ULL << 16U,
  polls = 1ULL << 17U,
  reads_events = 1ULL << 18U,
  // Why it waits or takes long.
  waits_openly = 1ULL << 19U,  // its caller expects it to wait, or it does so only at first
  starts_up = 1ULL << 20U,     // it starts a library
  prepares = 1ULL << 21U,      // it compiles, tries variants of a kernel or starts CUDA, and times and waits for itself
  checks_overflow = 1ULL << 22U,
  // What its calls can be trusted for.
  math = 1ULL << 23U,             // its kernels start early whatever is ahead of them, and never assert
  stray_addresses = 1ULL << 24U,  // its structs have them in their padding, and it refuses data that is on the host
  private_buffers = 1ULL << 25U,  // the pinned memory that it allocates is never the program's
  times_its_waits = 1ULL << 26U,  // for a counter, so its clock reads mean nothing
  unlogged_clock = 1ULL << 27U,   // a clock whose reads a profiler's trace does not list
  profiler = 1ULL << 28U,
  backward = 1ULL << 29U,         // its caller waits while autograd's threads work
  autograd_thread = 1ULL << 30U,  // where such a thread starts
  runs_module = 1ULL << 39U,      // the function that it calls is a module's forward
  // Other processes.
  communicates = 1ULL << 31U,
  may_communicate = 1ULL << 32U,  // having loaded it shows no more
  hands_over = 1ULL << 33U,       // another process may act on what was waited for before it
  device_access = 1ULL << 34U,    // through it a network card or a disk uses the GPU's memory
  loads_spares = 1ULL << 35U,     // it loads whatever it was built with, also where there is no one to talk to
  collective = 1ULL << 36U,
  one_sided = 1ULL << 37U,  // a sender or a root may be done before the others come
  // What a kernel is.
  plain_product = 1ULL << 38U,  // of FP32 matrices, without tensor cores
};
}  // namespace trait

enum class Code : std::uint8_t {
  module,     // a shared library, with all its functions
  package,    // the libraries and the Python files of a folder
  native,     // a function, by its qualified name
  python,     // an installed function, by its name without its class; or a built-in one, which has no file
  operation,  // a PyTorch operator without its namespace, or a range in a profiler's trace
  kernel,     // by its qualified name
};

// `files` and `names` are patterns with spaces between them, and empty for any. In a pattern, * is any text and ^ is a
// capital. Those that begin with ! come first, and rule a text out. A pattern for a file that has a slash is for its
// path from the package on, and any other is for its name.
struct Known {
  Code code;
  std::string_view files, names;
  Traits traits;
};

inline constexpr std::string_view kFrameworkFiles =
    "torch/* triton/* cupy/* cupyx/* cupy_backends/* jax/* jaxlib/* jax_*/* numba/* numba_cuda/*";

inline constexpr auto kKnown = std::to_array<Known>({
    // CUDA and the languages.
    {Code::module, "libcuda.*", "", trait::driver},
    {Code::module, "libcudart*", "", trait::runtime},
    {Code::module, "libcupti* libnvidia-* libnvperf* libToolsInjection* libkerntime*", "", trait::tool},
    {Code::module, "libkerntime.so* libkerntime_python*", "", trait::prepares},
    {Code::python, "*kerntime/_measuring.py *kerntime/_triton.py", "", trait::prepares},
    {Code::module, "libgomp* libiomp* libomp* libpython* libstdc++*", "", trait::library},
    {Code::native, "", "libcudart_static* __cuda* cudart::* __device_stub__* __wrapper__device_stub*", trait::runtime},
    {Code::native, "", "__sti__* __nv_* cuos*", trait::runtime},
    {Code::native, "", "__pthread_once*", trait::runtime},  // between the runtime's frames, as it starts the driver
    {Code::native, "", "std::* __gnu_cxx::* cuda::std::* cuda::__* nvtx* __libc_* __interceptor_*", trait::standard},
    {Code::native, "", "_start omp_get_wtime execute_native_thread_routine", trait::standard},
    {Code::native, "", "*::now omp_get_wtime MPI_Wtime PMPI_Wtime", trait::clock},
    {Code::python, "<* contextlib.py", "", trait::plumbing},
    {Code::python, "contextlib.py", "", trait::decorator},
    {Code::python, "", "*wrapper* *decorate* *require_cuda*", trait::decorator},
    {Code::python, "timeit.py IPython/*", "", trait::timeit},
    {Code::python, "<timeit-src> <magic-timeit>", "", trait::timeit | trait::timeit_loop},
    {Code::python, "", "utcnow* clock_gettime* process_time* thread_time*", trait::unlogged_clock},
    {Code::python, "", "__repr__ __str__ __format__", trait::prints},

    // NVIDIA's libraries.
    {Code::module, "libcublas* libcudnn* libcufft* libcurand* libcusolver* libcusparse*", "",
     trait::math | trait::stray_addresses},
    {Code::module, "libcudf* libcudss* libcugraph* libcuml* libcustatevec* libcutensor* libcuvs* libnpp* libnv*", "",
     trait::library},
    {Code::native, "", "cublas^* cudnn^* cufft^* curand^* cusolver^* cusparse^* nccl^* npp^*", trait::library},
    {Code::native, "", "libcublas* libcudnn* libcufft* libcurand* libcusolver* libcusparse* libnccl* libnpp*",
     trait::library},
    {Code::native, "", "cublasCreate* cublasLtCreate* cudnnCreate cusparseCreate cusparseCreate_* ncclCommInit*",
     trait::starts_up},
    {Code::native, "", "cusolverDnCreate* cusolverSpCreate* cufftPlan* cufftMakePlan* curandCreateGenerator*",
     trait::starts_up},
    // cuBLAS's spellings of cudaMemcpy, and cuDNN's search for an algorithm.
    {Code::native, "", "!*Async* cublasSetVector* cublasSetMatrix* cublasGetVector* cublasGetMatrix*",
     trait::waits_openly},
    {Code::native, "", "cudnnFind*", trait::waits_openly | trait::prepares},
    {Code::native, "", "thrust::* cub::*", trait::thrust},
    {Code::kernel, "", "thrust::* cub::*", trait::thrust},
    {Code::kernel, "", "*_sgemm_* *gemm_f32f32_f32f32_f32_*", trait::plain_product},

    // Any framework.
    {Code::python, kFrameworkFiles, "*autotune* *precompile* _bench _lazy_init compile run_eager record_function",
     trait::prepares},
    {Code::python, "", "*synchronize*", trait::synchronizes | trait::waits_openly},
    {Code::python, "", "sync sync_* *_sync *_sync_* wait wait_* *_wait *_wait_* *barrier* ready *_ready *_ready_*",
     trait::waits_openly},
    {Code::python, "", "query", trait::polls},
    {Code::python, "", "*elapsed_time*", trait::reads_events},

    // PyTorch and Triton.
    {Code::package, "torch/* triton/*", "", trait::torch},
    {Code::module, "libtorch* libc10*", "",
     trait::torch | trait::stray_addresses | trait::times_its_waits | trait::loads_spares},
    {Code::module, "__triton_launcher*", "", trait::library},
    {Code::python, "torch/nn/* torch/_* torch/autograd/* torch/functional.py torch/utils/_*", "", trait::plumbing},
    {Code::python, "torch/nn/modules/module.py", "_call_impl inner", trait::runs_module},
    {Code::python, "torch/cuda/* torch/accelerator/*", "", trait::plumbing},
    // compile_fx also wraps each run of a CUDA graph.
    {Code::python, "torch/_dynamo/convert_frame* torch/_inductor/compile_fx* triton/compiler/*", "!*run* *",
     trait::prepares},
    {Code::python, "grad_scaler.py", "", trait::checks_overflow},
    {Code::python, "torch/autograd/profiler.py", "", trait::profiler},
    {Code::python, "torch/autograd/__init__.py", "backward grad", trait::backward},
    {Code::native, "", "torch::autograd::*Engine::thread_init*", trait::autograd_thread},
    {Code::operation, "", "item _local_scalar_dense nonzero *cudnn*", trait::private_buffers},
    // A convolution waits only while cuDNN tries its algorithms, which it does once for each shape.
    {Code::operation, "", "conv1d* conv2d* conv3d* conv_transpose* *convolution*", trait::waits_openly},

    // CuPy, JAX and Numba.
    {Code::package, "cupy/* cupyx/* cupy_backends/*", "", trait::cupy},
    {Code::package, "jax/* jaxlib/* jax_*/*", "", trait::jax},
    {Code::package, "numba/* numba_cuda/*", "", trait::numba},
    {Code::python, "cupy/* numba/* numba_cuda/*", "", trait::plumbing},
    {Code::python, "cupy/cuda/compiler* jax/_src/compiler* jax/_src/xla_bridge*", "!*run* *", trait::prepares},

    // Other processes.
    {Code::module, "libmpi* libnvshmem* libucp.* libucp-*", "", trait::communicates},
    {Code::module, "libnccl* librccl* libgloo*", "", trait::may_communicate},
    {Code::module, "libibverbs* libfabric* libcufile* libgdrapi*", "", trait::device_access},
    {Code::module, "libopen-pal* libucm.* libucs.* libuct*", "", trait::library},
    {Code::native, "", "c10d::* MPI_* PMPI_*", trait::communicates},
    {Code::operation, "", "c10d::* gloo:* nccl:* MPI_* PMPI_*", trait::communicates},
    {Code::package, "mpi4py/* */mpi4py/*", "", trait::communicates},
    // PyTorch's own profiler and loaders ask whether there is a job, and do no more where there is none.
    {Code::python, "*torch/distributed/distributed_c10d.py", "!is_* !default_pg !WORLD *", trait::communicates},
    {Code::python, "", "barrier", trait::hands_over},
    {Code::operation, "", "barrier c10d::barrier", trait::hands_over},
    {Code::python, "*multiprocessing/*", "put", trait::hands_over},
    // Where one kernel serves every operation, as RCCL's does, its name says no more.
    {Code::kernel, "", "nccl* rccl* msccl*", trait::collective},
    {Code::kernel, "", "!*AllReduce* !*ReduceScatter* *SendRecv* *Broadcast* *Reduce*", trait::one_sided},
});

// PyTorch's profiler writes paths from where they are on sys.path, so only these names tell an installed package from
// the user's own. Those that a user might well give a file, such as `profile`, `code` or `datasets`, are left out: to
// take a library for the user's code only moves a finding inward. Each has a space on both sides.
inline constexpr std::string_view kPythonPackages =
    " abc argparse ast asyncio base64 bdb bisect cProfile codecs collections concurrent contextlib copy copyreg ctypes"
    " dataclasses datetime dis email encodings enum fnmatch functools genericpath gzip hashlib heapq hmac http"
    " importlib inspect json linecache logging multiprocessing ntpath os pathlib pdb pickle pkgutil posixpath queue"
    " random re runpy sched selectors shutil socket socketserver ssl subprocess tarfile tempfile threading timeit"
    " tokenize traceback types typing typing_extensions unittest urllib uuid warnings weakref _weakrefset"
    " _collections_abc zipfile"
    " IPython PIL _pytest absl accelerate apex bitsandbytes click comet_ml cupy cv2 debugpy deepspeed diffusers einops"
    " fairscale fbgemm_gpu filelock fire flash_attn fsspec functorch httpx huggingface_hub hydra ipykernel jax"
    " lightning lightning_fabric lightning_utilities loguru matplotlib megatron mlflow mmcv mmengine numba numpy"
    " omegaconf pandas peft pluggy psutil pydantic pytest pytorch_lightning ray requests rich safetensors scipy"
    " sentry_sdk sglang sklearn sympy tenacity tensorboard tensorboardX tensordict timm tokenizers torch"
    " torch_geometric torchao torchaudio torchdata torchmetrics torchrec torchvision tornado tqdm traitlets"
    " transformer_engine transformers triton trl typer urllib3 vllm wandb xformers zmq ";

// Only the last star is ever tried again, so the work is at most the product of the two lengths.
inline bool fits_pattern(std::string_view pattern, std::string_view text) {
  std::size_t at = 0;
  std::size_t after_star = 0;
  for (std::size_t read = 0, swallowed = 0; read < text.size();) {
    const char wanted = at < pattern.size() ? pattern[at] : ' ';
    if (wanted == '*') {
      if (++at == pattern.size()) return true;
      after_star = at;
      swallowed = read;
    } else if (at < pattern.size() && (wanted == '^' ? text[read] >= 'A' && text[read] <= 'Z' : wanted == text[read])) {
      ++at;
      ++read;
    } else if (after_star == 0) {
      return false;
    } else {
      at = after_star;
      read = ++swallowed;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

// `path` stands in for `text` where a pattern has a slash.
inline bool fits_any(std::string_view patterns, std::string_view text, std::string_view path = {}) {
  if (patterns.empty()) return true;
  while (!patterns.empty()) {
    std::string_view pattern(patterns.data(), std::min(patterns.find(' '), patterns.size()));
    patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
    const bool rules_out = pattern.starts_with('!');
    pattern.remove_prefix(rules_out ? 1 : 0);
    if (fits_pattern(pattern, !path.empty() && contains(pattern, "/") ? path : text)) return !rules_out;
  }
  return false;
}

// The path from the package on: "/venv/lib/site-packages/torch/optim/sgd.py" gives "torch/optim/sgd.py".
// A path outside Python's package folders stays whole.
inline std::string_view within_packages(std::string_view path) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    if (const std::size_t at = path.rfind(folder); at != std::string_view::npos) path.remove_prefix(at + folder.size());
  }
  return path;
}

// What the rows of that kind say.
inline Traits traits_of(Code code, std::string_view path, std::string_view name = {}) {
  const std::string_view file = file_name(path);
  const std::string_view from_package = within_packages(path);
  Traits traits = 0;
  for (const Known& row : kKnown) {
    if (row.code == code && fits_any(row.files, file, from_package) && fits_any(row.names, name)) traits |= row.traits;
  }
  return traits;
}

}  // namespace kerntime
