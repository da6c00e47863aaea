#include "experiments/sanitizer_library.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <memory>

#include "base/error.hpp"
#include "cupti/folders.hpp"
#include "wire/watch.hpp"

namespace kerntime {
namespace {

// The last match, which is the newest of several versions.
std::string library_in(const std::filesystem::path& folders) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  const bool is_there = glob((folders / "libsanitizer-public.so").c_str(), 0, nullptr, &found) == 0;
  return is_there ? found.gl_pathv[found.gl_pathc - 1] : "";
}

}  // namespace

std::string find_sanitizer_library() {
  const std::string chosen(wire::variable(wire::kSanitizerVariable));
  if (chosen == "none") throw Error(fmt::format("{} is set to none", wire::kSanitizerVariable));
  if (!chosen.empty()) return std::filesystem::absolute(chosen);

  std::vector<std::filesystem::path> folders;
  for (const std::filesystem::path& toolkit : toolkit_folders())
    folders.insert(folders.end(), {toolkit / "compute-sanitizer", toolkit / "lib"});
  for (const std::filesystem::path& bin : path_folders())
    folders.push_back(bin.parent_path() / "lib*/python3*/*-packages/nvidia/cu*/lib");
  folders.emplace_back("/usr/lib/*/compute-sanitizer");
  for (const std::filesystem::path& folder : folders) {
    if (std::string library = library_in(folder); !library.empty()) return library;
  }
  throw Error(
      fmt::format("the Sanitizer API was not found. It comes with the CUDA toolkit's compute-sanitizer, and with "
                  "pip install nvidia-cuda-sanitizer-api. Or set {} to the path of libsanitizer-public.so",
                  wire::kSanitizerVariable));
}

}  // namespace kerntime
