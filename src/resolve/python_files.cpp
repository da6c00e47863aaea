#include "resolve/python_files.hpp"

#include <string>

#include "base/names.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

// Each name has a space on both sides. Those that a user might well give a file of their own, such as `profile`, `code`
// or `datasets`, are left out: to take a library for the user's code only moves a finding inward.
constexpr std::string_view kLibraries =
    " abc argparse ast asyncio base64 bdb bisect cProfile codecs collections concurrent contextlib copy copyreg ctypes"
    " dataclasses datetime dis email encodings enum fnmatch functools genericpath gzip hashlib heapq hmac http "
    "importlib"
    " inspect json linecache logging multiprocessing ntpath os pathlib pdb pickle pkgutil posixpath queue random re"
    " runpy sched selectors shutil socket socketserver ssl subprocess tarfile tempfile threading timeit tokenize"
    " traceback types typing typing_extensions unittest urllib uuid warnings weakref _weakrefset _collections_abc "
    "zipfile"
    " IPython PIL _pytest absl accelerate apex bitsandbytes click comet_ml cupy cv2 debugpy deepspeed diffusers einops"
    " fairscale fbgemm_gpu filelock fire flash_attn fsspec functorch httpx huggingface_hub hydra ipykernel jax "
    "lightning"
    " lightning_fabric lightning_utilities loguru matplotlib megatron mlflow mmcv mmengine numba numpy omegaconf pandas"
    " peft pluggy psutil pydantic pytest pytorch_lightning ray requests rich safetensors scipy sentry_sdk sglang "
    "sklearn"
    " sympy tenacity tensorboard tensorboardX tensordict timm tokenizers torch torch_geometric torchao torchaudio"
    " torchdata torchmetrics torchrec torchvision tornado tqdm traitlets transformer_engine transformers triton trl"
    " typer urllib3 vllm wandb xformers zmq ";

}  // namespace

bool is_plumbing(std::string_view path) {
  return path.empty() || path.starts_with('<') || file_name(path) == "contextlib.py" ||
         starts_with_any(within_packages(path),
                         {"torch/nn/", "torch/_", "torch/autograd/", "torch/functional.py", "torch/utils/_",
                          "torch/cuda/", "torch/accelerator/", "cupy/", "numba/", "numba_cuda/"});
}

bool is_timeit_template(std::string_view path) { return is_any_of(path, {"<timeit-src>", "<magic-timeit>"}); }

bool is_users_python(std::string_view path) {
  if (path.starts_with('<')) return starts_with_any(path, {"<ipython-input", "<stdin>", "<python-input"});
  if (is_installed_source(path) || contains(path, "torchinductor_")) return false;  // a profiler may cut the path there
  if (path.find(':') == 1 && contains(path, "/Lib/")) return false;                 // the standard library on Windows
  if (path.ends_with("/bin/" + std::string(file_name(path))) && !path.ends_with(".py"))
    return false;  // a package's command
  std::string_view top = path.substr(0, path.find('/'));
  if (top.ends_with(".py")) top.remove_suffix(3);
  return !path.empty() && (top.empty() || !contains(kLibraries, " " + std::string(top) + " "));
}

}  // namespace kerntime
