// Which code is installed, and so not the user's own, going by its path. The probe and the analysis must agree on it.
#pragma once

#include <string_view>

#include "wire/text.hpp"

namespace kerntime {

// The path from the package on: "/venv/lib/site-packages/torch/optim/sgd.py" gives "torch/optim/sgd.py".
// A path outside Python's package folders stays whole.
inline std::string_view within_packages(std::string_view path) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    if (const std::size_t at = path.rfind(folder); at != std::string_view::npos) path.remove_prefix(at + folder.size());
  }
  return path;
}

// A Python package, the standard library, or what Inductor generated.
inline bool is_installed_python(std::string_view path) {
  return within_packages(path).size() != path.size() ||
         contains_any(path, {"/lib/python3", "/lib64/python3", "/lib-dynload/", "/torchinductor_"});
}

// In the library folder of a prefix that conda, Spack, EasyBuild or the like looks after.
inline bool is_in_a_managed_prefix(std::string_view path) {
  const std::size_t folder = contains(path, "/lib64/") ? path.rfind("/lib64/") : path.rfind("/lib/");
  return folder != std::string_view::npos &&
         contains_any({path.data(), folder + 1},
                      {"/conda", ".conda", "-conda", "_conda", "miniconda", "anaconda", "miniforge", "mambaforge",
                       "micromamba", "/.pixi/", "/opt/spack/", "/easybuild/"});
}

// The driver, the runtime, and the tools that watch them.
inline bool is_cuda_module(std::string_view path) {
  return starts_with_any(file_name(path), {"libcuda.", "libcudart", "libcupti", "libnvidia-", "libnvperf",
                                           "libToolsInjection", "libkerntime"});
}

inline bool is_framework_module(std::string_view path) {
  return starts_with_any(file_name(path), {"libtorch", "libc10"});
}

// Clusters keep these in folders of their own choosing.
inline bool is_known_library(std::string_view path) {
  const std::string_view name = file_name(path);
  return is_cuda_module(name) || is_framework_module(name) ||
         starts_with_any(name, {"libcublas", "libcudf", "libcudnn", "libcudss", "libcufft", "libcufile", "libcugraph",
                                "libcuml", "libcurand", "libcusolver", "libcusparse", "libcustatevec", "libcutensor",
                                "libcuvs", "libnccl", "libnpp", "libnv"}) ||
         starts_with_any(name, {"libfabric", "libmpi", "libopen-pal", "libucm.", "libucp.", "libucs.", "libuct"}) ||
         starts_with_any(name, {"libgomp", "libiomp", "libomp", "libpython", "libstdc++", "__triton_launcher"});
}

// For an executable or a shared library.
inline bool is_installed_module(std::string_view path) {
  return starts_with_any(path, {"/usr/lib", "/lib/", "/lib64/", "/usr/local/lib", "/usr/local/cuda", "/opt/cuda/",
                                "/opt/nvidia", "/nix/store"}) ||
         is_known_library(path) || is_installed_python(path) || is_in_a_managed_prefix(path);
}

// For a source file of the system, the CUDA toolkit or a Python package, or nvcc's generated code.
inline bool is_installed_source(std::string_view path) {
  const std::string_view name = file_name(path);
  return starts_with_any(path, {"/usr/include/", "/usr/lib/", "/usr/local/include/", "/usr/local/cuda", "/opt/cuda/",
                                "/opt/nvidia/", "/nix/store/"}) ||
         contains_any(path, {"/include/c++/", "/include/cccl/", "/include/thrust/", "/include/cub/", "/include/crt/",
                             "/include/cuda/std/", "/include/cuda/__", "/include/nvtx3/"}) ||
         is_installed_python(path) || is_any_of(name, {"cuda_runtime.h", "cuda_runtime_api.h"}) ||
         contains(name, ".cudafe1.");
}

}  // namespace kerntime
