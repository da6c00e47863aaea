#include "formats/profile/entry_points.hpp"

#include <cctype>

#include "base/names.hpp"
#include "wire/entry_classes.hpp"

namespace kerntime {
namespace {

struct Row {
  std::string_view stem;  // how the name starts, after "cuda", "cu" or "hip"
  CallKind kind;
  Memory memory = Memory::device;
};

// The first row that fits holds.
constexpr std::array kRows = std::to_array<Row>({
    {"DeviceSynchronize", CallKind::wait_device},
    {"ThreadSynchronize", CallKind::wait_device},
    {"CtxSynchronize", CallKind::wait_device},
    {"StreamSynchronize", CallKind::wait_stream},
    {"EventSynchronize", CallKind::wait_event},
    {"StreamQuery", CallKind::query_stream},
    {"EventQuery", CallKind::query_event},
    {"EventRecord", CallKind::record_event},
    {"StreamWaitEvent", CallKind::await_event},
    {"EventElapsedTime", CallKind::elapsed_time},
    {"LaunchHostFunc", CallKind::host_function},
    {"StreamAddCallback", CallKind::host_function},
    {"Launch", CallKind::launch},
    {"ExtLaunch", CallKind::launch},
    {"ModuleLaunch", CallKind::launch},
    {"ExtModuleLaunch", CallKind::launch},
    {"GraphLaunch", CallKind::launch_graph},
    {"Memcpy", CallKind::copy},
    {"Memset", CallKind::memset},
    {"MemPrefetch", CallKind::prefetch},
    {"MallocManaged", CallKind::allocate, Memory::managed},
    {"MemAllocManaged", CallKind::allocate, Memory::managed},
    {"MallocHost", CallKind::allocate, Memory::pinned},
    {"MemAllocHost", CallKind::allocate, Memory::pinned},
    {"HostAlloc", CallKind::allocate, Memory::pinned},
    {"HostMalloc", CallKind::allocate, Memory::pinned},
    {"MemHostAlloc", CallKind::allocate, Memory::pinned},
    {"HostRegister", CallKind::allocate, Memory::pinned},
    {"MemHostRegister", CallKind::allocate, Memory::pinned},
    {"Malloc", CallKind::allocate},
    {"MemAlloc", CallKind::allocate},
    {"Free", CallKind::free},
    {"MemFree", CallKind::free},
    {"MemUnmap", CallKind::free},
    {"HostFree", CallKind::free},
    {"HostUnregister", CallKind::free},
    {"MemHostUnregister", CallKind::free},
    {"DestroyTextureObject", CallKind::free},
    {"DestroySurfaceObject", CallKind::free},
    {"TexObjectDestroy", CallKind::free},
    {"SurfObjectDestroy", CallKind::free},
    {"StreamWaitValue", CallKind::external_order},
    {"StreamWriteValue", CallKind::external_order},
    {"StreamBatchMemOp", CallKind::external_order},
    {"WaitExternalSemaphores", CallKind::external_order},
    {"SignalExternalSemaphores", CallKind::external_order},
    {"Init", CallKind::start_up},
    {"CtxCreate", CallKind::start_up},
    {"DevicePrimaryCtxRetain", CallKind::start_up},
    {"ModuleLoad", CallKind::load_code},
    {"LibraryLoad", CallKind::load_code},
    {"ModuleUnload", CallKind::unload_code},
    {"LibraryUnload", CallKind::unload_code},
    {"DeviceReset", CallKind::end_context},
    {"CtxDestroy", CallKind::end_context},
});

// "cudaMemcpyAsync_ptsz_v7000" gives "cudaMemcpyAsync".
std::string_view without_suffixes(std::string_view name) {
  const std::size_t mark = name.rfind('_');
  if (mark == std::string_view::npos) return name;
  const std::string_view suffix = name.substr(mark + 1);
  const bool is_version =
      suffix.size() > 1 && suffix[0] == 'v' && suffix.find_first_not_of("0123456789", 1) == std::string_view::npos;
  return is_version || is_any_of(suffix, {"ptsz", "ptds", "spt"}) ? without_suffixes(name.substr(0, mark)) : name;
}

void class_by_name(std::string_view stem, EntryPoint& entry) {
  if (stem.empty() || std::isupper(static_cast<unsigned char>(stem.front())) == 0) return;  // a library, such as cublas
  const wire::EntryClass found = wire::class_of(stem);
  if (found == wire::EntryClass::harmless) return;
  entry.kind = found == wire::EntryClass::shares           ? CallKind::share
               : found == wire::EntryClass::external_order ? CallKind::external_order
                                                           : CallKind::opaque;
  entry.async = found == wire::EntryClass::opaque;
}

}  // namespace

EntryPoint entry_point_named(std::string_view name) {
  EntryPoint entry{.name = without_suffixes(name)};
  if (starts_with_any(name, {"time.", "datetime."})) entry.kind = CallKind::clock_read;
  if (!starts_with_any(name, {"cu", "hip"})) return entry;
  entry.of_driver = !starts_with_any(name, {"cuda", "hip"});
  const std::string_view stem = entry.name.substr(entry.of_driver ? 2 : name.starts_with("hip") ? 3 : 4);
  entry.async = contains(stem, "Async");
  if (stem.starts_with("StreamBeginCapture")) entry.capture = EntryPoint::Capture::begins;
  if (stem == "StreamEndCapture") entry.capture = EntryPoint::Capture::ends;
  const auto* row = std::ranges::find_if(kRows, [&](const Row& each) { return stem.starts_with(each.stem); });
  if (row != kRows.end()) {
    std::tie(entry.kind, entry.memory) = std::tie(row->kind, row->memory);
  } else {
    class_by_name(stem, entry);
  }
  return entry;
}

}  // namespace kerntime
