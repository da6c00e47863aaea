#include "runner/logs/host_link.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

namespace kerntime {
namespace {

// By generation, from the first: transfers a second, less the line code's share, in bytes.
constexpr auto kLaneRates =
    std::to_array<std::uint64_t>({250'000'000, 500'000'000, 984'615'385, 1'969'230'769, 3'938'461'538, 7'562'500'000});

template <class... Arguments>
bool succeeds(void* library, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace

std::uint64_t link_rate_of(const wire::Device& device) {
  void* nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (nvml == nullptr || !succeeds(nvml, "nvmlInit_v2")) return 0;
  const std::string address =
      fmt::format("{:08x}:{:02x}:{:02x}.0", device.pci_domain, device.pci_bus, device.pci_device);
  void* gpu = nullptr;
  unsigned generation = 0;
  unsigned lanes = 0;
  // An idle GPU falls back to a slower generation, so ask for the best that it and its slot share.
  const bool is_known = succeeds(nvml, "nvmlDeviceGetHandleByPciBusId_v2", address.c_str(), &gpu) &&
                        succeeds(nvml, "nvmlDeviceGetMaxPcieLinkGeneration", gpu, &generation) &&
                        succeeds(nvml, "nvmlDeviceGetCurrPcieLinkWidth", gpu, &lanes);
  succeeds(nvml, "nvmlShutdown");
  return is_known && generation >= 1 && generation <= kLaneRates.size() ? kLaneRates.at(generation - 1) * lanes : 0;
}

}  // namespace kerntime
