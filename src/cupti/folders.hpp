// Where the toolkit's libraries may lie if the dynamic loader does not know.
#pragma once

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "wire/environment.hpp"

namespace kerntime {

inline std::vector<std::filesystem::path> path_folders() {
  std::vector<std::filesystem::path> folders;
  std::istringstream path{std::string(wire::variable("PATH"))};
  for (std::string folder; std::getline(path, folder, ':');) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

inline std::vector<std::filesystem::path> toolkit_folders() {
  std::vector<std::filesystem::path> toolkits = {wire::variable("CUDA_HOME"), wire::variable("CUDA_PATH")};
  for (const std::filesystem::path& folder : path_folders()) {
    std::error_code absent;
    toolkits.push_back(std::filesystem::canonical(folder / "nvcc", absent).parent_path().parent_path());
  }
  toolkits.insert(toolkits.end(), {"/usr/local/cuda", "/opt/cuda"});
  std::erase(toolkits, "");
  return toolkits;
}

// Separated by colons.
inline std::string cupti_folders() {
  std::string folders;
  for (const std::filesystem::path& toolkit : toolkit_folders()) {
    for (const char* part : {"extras/CUPTI/lib64", "lib64", "lib"}) {
      folders += (folders.empty() ? "" : ":") + (toolkit / part).string();
    }
  }
  return folders;
}

}  // namespace kerntime
