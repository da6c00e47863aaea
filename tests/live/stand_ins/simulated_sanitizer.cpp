// The Sanitizer API, as far as watched reruns need it. All kernels are in one module, whose cubin STAND_IN_CUBIN names.
// A kernel's body reports its own accesses.
#include <algorithm>
#include <fstream>
#include <iterator>
#include <span>

#include "driver.hpp"
#include "replay/patching/sanitizer_api.hpp"
#include "replay/patching/tables.hpp"
#include "simulator.hpp"

namespace {

namespace api = kerntime::replay::sanitizer;
using kerntime::replay::TouchTable;
using kerntime::replay::Word;

api::Callback* callback = nullptr;
void* callback_data = nullptr;
bool is_loaded = false, is_patched = false;
const TouchTable* table = nullptr;

}  // namespace

void simulator::begin_launch(CUfunction function) {
  table = nullptr;
  const api::Launch launch{.function = function};
  if (callback != nullptr) callback(callback_data, api::kLaunches, api::kLaunchBegins, &launch);
}

void simulator::touch(const void* start, std::size_t bytes, kerntime::wire::Touch kind) {
  for (Word address = reinterpret_cast<Word>(start); table != nullptr && bytes-- != 0; ++address) {
    const Word key = 1 + address / TouchTable::kPageBytes * TouchTable::kKinds + kind;
    const std::span keys(table->keys, table->slots);
    const auto slot = std::ranges::find_if(keys, [&](Word held) { return held == key || held == 0; });
    *slot = key;
    const Word bit = static_cast<Word>(slot - keys.begin()) * TouchTable::kPageBytes + address % TouchTable::kPageBytes;
    table->bitmaps[bit / 32] |= 1U << bit % 32;
  }
}

// NOLINTBEGIN(readability-identifier-naming): the API's own names
extern "C" {

CUresult cuFuncLoad(CUfunction /*function*/) {
  if (callback == nullptr || is_loaded) return CUDA_SUCCESS;
  is_loaded = true;
  std::ifstream file(std::getenv("STAND_IN_CUBIN"), std::ios::binary);
  const std::string cubin(std::istreambuf_iterator<char>(file), {});
  const api::Module module{.cubin_bytes = cubin.size(), .cubin = cubin.data()};
  callback(callback_data, api::kResources, api::kModuleLoaded, &module);
  return CUDA_SUCCESS;
}

api::Result sanitizerGetResultString(api::Result /*result*/, const char** text) {
  *text = "SANITIZER_ERROR_NOT_SUPPORTED";
  return 0;
}

api::Result sanitizerSubscribe(api::Handle* /*subscriber*/, api::Callback* function, void* data) {
  callback = function;
  callback_data = data;
  return simulator::has_cupti() ? 1 : 0;
}

api::Result sanitizerEnableCallback(std::uint32_t /*on*/, api::Handle /*subscriber*/, api::Domain /*domain*/,
                                    api::Event /*event*/) {
  return 0;
}
api::Result sanitizerAddPatches(const void* /*image*/, CUcontext /*context*/) {
  return static_cast<api::Result>(stand_in::setting("STAND_IN_REFUSES_PATCHES", 0));
}
api::Result sanitizerPatchInstructions(api::Instructions /*which*/, CUmodule /*module*/, const char* /*patch*/) {
  return 0;
}
api::Result sanitizerPatchModule(CUmodule /*module*/) { return is_patched = true, 0; }
api::Result sanitizerUnpatchModule(CUmodule /*module*/) { return is_patched = false, 0; }
api::Result sanitizerGetFunctionPcAndSize(CUmodule /*module*/, const char* /*name*/, std::uint64_t* /*pc*/,
                                          std::uint64_t* /*bytes*/) {
  return 0;
}

api::Result sanitizerSetLaunchCallbackData(api::Handle /*launch*/, CUfunction /*function*/, api::Handle /*stream*/,
                                           const void* data) {
  table = is_patched ? static_cast<const TouchTable*>(data) : nullptr;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
