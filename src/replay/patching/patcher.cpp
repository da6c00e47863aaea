#include "replay/patching/patcher.hpp"

#include <utility>

#include "replay/launch.hpp"
#include "wire/environment.hpp"
#include "wire/open_quietly.hpp"
#include "wire/watch.hpp"

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the assembler makes it
extern "C" __attribute__((visibility("hidden"))) const unsigned char kerntime_patches[];
asm(".pushsection .rodata\n.balign 16\nkerntime_patches:\n.incbin \"" KERNTIME_PATCHES "\"\n.popsection");

namespace kerntime::replay {
namespace {

thread_local CUdeviceptr given_table = 0;
thread_local std::size_t given_launches = 0;

}  // namespace

Patcher::Patcher(std::function<void(std::string_view)> on_module) : on_module_(std::move(on_module)) {
  const std::string path(wire::variable(wire::kSanitizerVariable));
  void* library = open_library(path.c_str());
  if (library == nullptr) throw Error("the Sanitizer API could not be loaded from " + path);
  const auto find = [&]<class Function>(Function*& entry, const char* name) {
    entry = reinterpret_cast<Function*>(dlsym(library, name));
    if (entry == nullptr) throw Error("the Sanitizer API in " + path + " has no " + name);
  };
  find(api_.result_string, "sanitizerGetResultString");
  find(api_.subscribe, "sanitizerSubscribe");
  find(api_.enable_callback, "sanitizerEnableCallback");
  find(api_.add_patches, "sanitizerAddPatches");
  find(api_.patch_instructions, "sanitizerPatchInstructions");
  find(api_.patch_module, "sanitizerPatchModule");
  find(api_.unpatch_module, "sanitizerUnpatchModule");
  find(api_.set_launch_data, "sanitizerSetLaunchCallbackData");
  find(api_.function_range, "sanitizerGetFunctionPcAndSize");

  using namespace sanitizer;
  Handle subscriber = nullptr;
  require(api_.subscribe(&subscriber, on_event, this));
  for (const auto& [domain, event] : {std::pair(kResources, kModuleLoaded),
                                      {kResources, kModuleUnloading},
                                      {kLaunches, kLaunchBegins},
                                      {kGraphs, kNodeBegins}}) {
    require(api_.enable_callback(1, subscriber, domain, event));
  }
}

void Patcher::require(sanitizer::Result result) const {
  if (result == 0) return;
  const char* text = "an unknown error";
  api_.result_string(result, &text);
  throw Declined(std::string("the Sanitizer API refused with ") + text +
                 ". It must suit this driver and GPU, and cannot work beside a profiler");
}

void Patcher::on_event(void* self, sanitizer::Domain domain, sanitizer::Event event, const void* details) {
  auto& patcher = *static_cast<Patcher*>(self);
  const std::lock_guard guard(patcher.lock_);
  if (domain == sanitizer::kResources) {
    const auto& module = *static_cast<const sanitizer::Module*>(details);
    patcher.cubins_.erase(module.module);
    patcher.patched_.erase(module.module);
    if (event != sanitizer::kModuleLoaded || module.cubin == nullptr) return;
    const auto cubin = std::make_shared<const std::string>(module.cubin, module.cubin_bytes);
    patcher.cubins_[module.module] = cubin;
    if (patcher.on_module_) patcher.on_module_(*cubin);
    return;
  }
  const auto* node = static_cast<const sanitizer::Node*>(details);
  const bool is_node = domain == sanitizer::kGraphs;
  if (details == nullptr || (is_node && node->type != CU_GRAPH_NODE_TYPE_KERNEL)) return;
  const auto& launch = is_node ? node->launch : *static_cast<const sanitizer::Launch*>(details);
  if (!patcher.patched_.contains(launch.module)) return;
  const auto* table = reinterpret_cast<const void*>(given_table);
  if (patcher.api_.set_launch_data(launch.handle, launch.function, launch.stream_handle, table) == 0) ++given_launches;
}

Patcher::Patched Patcher::patch(CUfunction kernel, std::span<const Patch> patches) {
  Patched patched{mangled_name_of(kernel)};
  kernel = function_behind(kernel);
  CUmodule module = nullptr;
  CUcontext context = nullptr;
  CU(cuFuncLoad, kernel);
  CU(cuFuncGetModule, &module, kernel);
  CU(cuCtxGetCurrent, &context);

  const std::lock_guard guard(lock_);
  const auto cubin = cubins_.find(module);
  if (cubin == cubins_.end())
    throw Declined("the Sanitizer API does not show its code, as with NVIDIA's own libraries");
  patched.cubin = cubin->second;
  if (!prepared_contexts_.contains(sampling::current_context_id())) {
    require(api_.add_patches(kerntime_patches, context));
    prepared_contexts_.insert(sampling::current_context_id());
  }
  if (!patched_.contains(module)) {
    for (const Patch& each : patches) require(api_.patch_instructions(each.instructions, module, each.function));
    require(api_.patch_module(module));
    patched_.insert(module);
  }
  std::uint64_t bytes = 0;
  require(api_.function_range(module, patched.name.c_str(), &patched.first_pc, &bytes));
  return patched;
}

void Patcher::unpatch_all() {
  const std::lock_guard guard(lock_);
  std::erase_if(patched_, [this](CUmodule module) { return api_.unpatch_module(module) == 0; });
}

std::size_t Patcher::give(CUdeviceptr table) {
  given_table = table;
  return std::exchange(given_launches, 0);
}

}  // namespace kerntime::replay
