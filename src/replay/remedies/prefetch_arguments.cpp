// Prefetches the managed memory that a launch's arguments point to, each from there to its allocation's end.
#include <map>

#include "replay/launch.hpp"
#include "replay/remedies/remedy.hpp"

namespace kerntime::replay {
namespace {

class PrefetchArguments : public Remedy {
 public:
  bool before(probe::Call& call, wire::Site* site) override {
    if (site == nullptr || call.op != wire::Op::launch) return false;
    const Launch launch(call, "");
    std::map<CUdeviceptr, CUdeviceptr> ranges;  // the first address of each, by its end
    for (const ArgumentWord& word : launch.words()) {
      unsigned is_managed = 0;
      CUdeviceptr start = 0;
      std::size_t bytes = 0;
      std::array names = {CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                          CU_POINTER_ATTRIBUTE_RANGE_SIZE};
      std::array<void*, names.size()> values = {&is_managed, &start, &bytes};
      if (!CU_SUCCEEDS(cuPointerGetAttributes, names.size(), names.data(), values.data(), word.value) ||
          is_managed == 0)
        continue;
      CUdeviceptr& first = ranges.try_emplace(start + bytes, word.value).first->second;
      first = std::min(first, word.value);
    }
    // This form is in every driver, and no longer in the headers.
    static const auto prefetch = reinterpret_cast<CUresult (*)(CUdeviceptr, std::size_t, CUdevice, CUstream)>(
        sampling::driver_entry("cuMemPrefetchAsync"));
    CUdevice device = 0;
    CU(cuCtxGetDevice, &device);
    for (const auto& [end, first] : ranges)
      sampling::check("a prefetch", prefetch(first, end - first, device, launch.stream()));
    if (!ranges.empty()) ++site->applied;
    return false;
  }
};

}  // namespace

std::unique_ptr<Remedy> prefetch_arguments() { return std::make_unique<PrefetchArguments>(); }

}  // namespace kerntime::replay
