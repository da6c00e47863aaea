#include "replay/modules.hpp"

namespace kerntime::replay {

void Modules::add(std::string_view image, bool keeps_image) {
  measure::Cubin cubin = measure::read_cubin(image);
  const std::lock_guard guard(lock_);
  cubins_.push_back(std::move(cubin));
  images_.emplace_back(keeps_image ? image : "");
}

std::vector<std::string> Modules::images_with(const std::string& mangled_name) const {
  const std::lock_guard guard(lock_);
  std::vector<std::string> found;
  for (std::size_t index = 0; index < cubins_.size(); ++index) {
    if (cubins_[index].kernels.contains(mangled_name)) found.push_back(images_[index]);
  }
  return found;
}

void Modules::note_launch(const std::string& mangled_name) {
  const std::lock_guard guard(lock_);
  launched_.insert(mangled_name);
}

// A template's kernel may be in several modules. Their variables are all named, and the driver knows which apply.
Modules::Kernel Modules::find(const std::string& mangled_name) const {
  const std::lock_guard guard(lock_);
  Kernel kernel;
  for (const measure::Cubin& cubin : cubins_) {
    const auto found = cubin.kernels.find(mangled_name);
    if (found == cubin.kernels.end()) continue;
    kernel.digest = found->second.digest;
    kernel.variables.insert(kernel.variables.end(), cubin.variables.begin(), cubin.variables.end());
    for (const auto& [name, code] : cubin.kernels) {
      if (code.uses_heap && (launched_.contains(name) || found->second.has_children)) {
        kernel.obstacle = "it may use memory from an earlier kernel's malloc, which cannot be restored";
      }
    }
    if (found->second.uses_heap) kernel.obstacle = "it uses malloc or free, and the GPU's heap cannot be restored";
    if (found->second.calls_driver) kernel.obstacle = "it launches or steers a graph, whose time this leaves out";
    kernel.launches_work = found->second.has_children || found->second.calls_driver;
  }
  return kernel;
}

}  // namespace kerntime::replay
