// The floor for any recorder of GPU times: CUPTI's kernel records, counted and thrown away.
// The driver loads this from CUDA_INJECTION64_PATH. It reuses its buffers, as kerntime does, so that the floor is fair.
#include <cupti.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <vector>

namespace {

constexpr std::size_t kBufferBytes = 1 << 20;

std::mutex lock;
std::vector<std::uint8_t*> spare;
std::size_t records = 0;

void give(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  const std::lock_guard<std::mutex> guard(lock);
  if (spare.empty()) spare.push_back(static_cast<std::uint8_t*>(std::malloc(kBufferBytes)));
  *buffer = spare.back();
  spare.pop_back();
  *bytes = kBufferBytes;
  *most_records = 0;
}

void take(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
          std::size_t used) {
  std::size_t count = 0;
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) ++count;
  const std::lock_guard<std::mutex> guard(lock);
  records += count;
  spare.push_back(buffer);
}

}  // namespace

extern "C" int InitializeInjection() {
  cuptiActivityRegisterCallbacks(give, take);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  std::atexit([] {
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    std::printf("kernel records: %zu\n", records);
  });
  return 1;
}
