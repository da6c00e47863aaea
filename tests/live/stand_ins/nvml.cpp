// As much of NVML as describes a GPU on 16 lanes of PCIe 4.
#include <string_view>

namespace {

int answer(unsigned* place, unsigned value) {
  *place = value;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVML's names
extern "C" {
int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** /*gpu*/) {
  return std::string_view(address) == "00000000:3b:00.0" ? 0 : 1;
}
int nvmlDeviceGetMaxPcieLinkGeneration(void* /*gpu*/, unsigned* generation) { return answer(generation, 4); }
int nvmlDeviceGetCurrPcieLinkWidth(void* /*gpu*/, unsigned* lanes) { return answer(lanes, 16); }
}
// NOLINTEND(readability-identifier-naming)
