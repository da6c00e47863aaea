// Which code is installed, and so not the user's own, going by its path. The probe and the analysis must agree on it.
#pragma once

#include <string_view>

#include "wire/packages.hpp"

namespace kerntime {

// A Python package, the standard library, what Inductor generated, or our own module.
inline bool is_installed_python(std::string_view path) {
  return within_packages(path).size() != path.size() ||
         contains_any(path,
                      {"/lib/python3", "/lib64/python3", "/lib-dynload/", "/torchinductor_", "/lib/kerntime/python/"});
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
  return (traits_of(Code::module, path) & (trait::driver | trait::runtime | trait::tool)) != 0;
}

inline bool is_framework_module(std::string_view path) {
  return (traits_of(Code::module, path) & trait::times_its_waits) != 0;
}

// For an executable or a shared library. Clusters keep the known ones in folders of their own choosing.
inline bool is_installed_module(std::string_view path) {
  return starts_with_any(path, {"/usr/lib", "/lib/", "/lib64/", "/usr/local/lib", "/usr/local/cuda", "/opt/cuda/",
                                "/opt/nvidia", "/nix/store"}) ||
         traits_of(Code::module, path) != 0 || is_installed_python(path) || is_in_a_managed_prefix(path);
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

// In a list for is_mine(): every Python package but the frameworks.
inline constexpr std::string_view kAnyPackage = "*";

// Whether the user has claimed this code. Each line of `mine` is an absolute path, or a package's from the top.
inline bool is_mine(std::string_view mine, std::string_view path) {
  while (!mine.empty()) {
    const std::string_view entry(mine.data(), std::min(mine.find('\n'), mine.size()));
    mine.remove_prefix(std::min(entry.size() + 1, mine.size()));
    std::string_view rest = entry.starts_with('/') ? path : within_packages(path);
    if (entry == kAnyPackage && rest.size() != path.size() && rest.ends_with(".py") && !fits_any(kFrameworkFiles, rest))
      return true;
    if (entry.empty() || !rest.starts_with(entry)) continue;
    rest.remove_prefix(entry.size());
    if (rest.empty() || rest.starts_with('/') ||
        (rest.starts_with('.') && !entry.starts_with('/') && !contains(rest, "/")))
      return true;
  }
  return false;
}

inline bool is_users_source(std::string_view path, std::string_view mine) {
  return !is_installed_source(path) || is_mine(mine, path);
}

inline bool is_users_python(std::string_view path, std::string_view mine = {}) {
  if (is_mine(mine, path)) return true;
  if (path.starts_with('<')) return starts_with_any(path, {"<ipython-input", "<stdin>", "<python-input"});
  if (is_installed_source(path) || contains(path, "torchinductor_")) return false;  // a profiler may cut the path there
  if (path.find(':') == 1 && contains(path, "/Lib/")) return false;                 // the standard library on Windows
  const std::string_view folder(path.data(), path.size() - file_name(path).size());
  if (folder.ends_with("/bin/") && !path.ends_with(".py")) return false;  // a package's command
  std::string_view top(path.data(), std::min(path.find('/'), path.size()));
  if (top.ends_with(".py")) top.remove_suffix(3);
  return !path.empty() && !has_word(kPythonPackages, top);
}

}  // namespace kerntime
