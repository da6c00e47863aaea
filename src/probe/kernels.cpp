#include "probe/kernels.hpp"

#include <cstring>

#include "probe/driver.hpp"
#include "probe/host_pointers.hpp"
#include "probe/system.hpp"
#include "probe/thread_log.hpp"

namespace kerntime::probe {
namespace {

// A launch takes either a CUfunction or a CUkernel, and each kind of handle has its own queries.
struct Queries {
  explicit Queries(void* handle) {
    if (handle == nullptr) return;
    if (ask(driver().function_name, &name, handle)) {
      parameter = driver().function_parameter;
    } else if (ask(driver().kernel_name, &name, handle)) {
      parameter = driver().kernel_parameter;
    }
  }

  const char* name = nullptr;
  decltype(Driver::function_parameter) parameter = nullptr;
};

__attribute__((cold, noinline)) KnownKernel describe_kernel(ThreadLog& log, void* handle) {
  static constinit std::atomic<std::uint32_t> last_id{0};
  KnownKernel kernel{.id = ++last_id};
  const Queries queries(handle);
  std::size_t offset = 0;
  std::size_t bytes = 0;
  for (std::size_t i = 0; ask(queries.parameter, handle, i, &offset, &bytes); ++i) {
    kernel.has_more = i == KnownKernel::kParameters;
    if (kernel.has_more) break;
    kernel.offsets[i] = static_cast<std::uint16_t>(offset);
    kernel.bytes[i] = static_cast<std::uint16_t>(bytes);
    if (bytes == sizeof(void*)) kernel.wide |= 1U << i;
    if (bytes > sizeof(void*)) kernel.structs |= 1U << i;
  }
  // PyTorch's are large, and hold only tensors that it has checked to be on the GPU.
  if (queries.name != nullptr && std::string_view(queries.name).starts_with("_ZN2at6native")) kernel.structs = 0;
  log.file().append_text(wire::Kernel{.id = kernel.id, .wide_parameters = kernel.wide},
                         queries.name != nullptr ? queries.name : "");
  return kernel;
}

const std::byte* argument_of(const KernelLaunch& launch, const std::byte* packed, std::size_t index,
                             std::size_t offset) {
  return packed != nullptr ? packed + offset : static_cast<const std::byte*>(launch.parameters[index]);
}

__attribute__((noinline)) bool finds_host_pointer(const KernelLaunch& launch, const KnownKernel& kernel,
                                                  std::span<const std::uint64_t> wide_values) {
  for (std::uint32_t rest = kernel.structs; rest != 0; rest &= rest - 1) {
    const auto index = static_cast<std::size_t>(std::countr_zero(rest));
    const std::byte* value = argument_of(launch, packed_parameters(launch), index, kernel.offsets[index]);
    if (holds_host_pointer({value, kernel.bytes[index]})) return true;
  }
  return holds_host_pointer(std::as_bytes(wide_values)) ||
         (kernel.has_more && passes_host_pointer(launch, KnownKernel::kParameters));
}

__attribute__((noinline)) void log_launch_events(LogFile& log, const CUlaunchConfig& config) {
  constexpr int kCompletionEvent = 12;  // from CUDA 12.3. Its value starts with the event too
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.attrs != nullptr ? config.numAttrs : 0)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT || static_cast<int>(attribute.id) == kCompletionEvent) {
      log.append(wire::LaunchEvent{.event = as_number(attribute.value.programmaticEvent.event)});
    }
  }
}

KnownKernel& known_kernel(ThreadLog& log, CUfunction function) {
  const std::uint64_t key = as_number(function) | 1U;
  KernelCache& cache = log.kernels();
  if (KnownKernel* kernel = cache.find(key)) return *kernel;
  log.begin_slow();
  return cache.insert(key) = describe_kernel(log, function);
}

}  // namespace

void log_launch(ThreadLog& log, const KernelLaunch& launch, bool succeeded) {
  KnownKernel& kernel = known_kernel(log, launch.function);

  std::array<std::uint64_t, KnownKernel::kParameters> values;  // NOLINT(*-member-init): only `count` are read
  std::size_t count = 0;
  const std::byte* packed = packed_parameters(launch);
  bool host_pointer = false;
  if (succeeded && (launch.parameters != nullptr || packed != nullptr)) {  // else they may be what the driver refused
    std::uint64_t digest = age_of_addresses() + 1;
    for (std::uint32_t wide = kernel.wide; wide != 0; wide &= wide - 1) {
      const auto index = static_cast<std::size_t>(std::countr_zero(wide));
      std::memcpy(&values[count], argument_of(launch, packed, index, kernel.offsets[index]), sizeof(std::uint64_t));
      digest = std::rotl(digest * 0x9E3779B97F4A7C15ULL, 29) ^ values[count++];
    }
    if (digest != kernel.cleared || kernel.structs != 0 || kernel.has_more) {
      host_pointer = finds_host_pointer(launch, kernel, {values.data(), count});
      kernel.cleared = host_pointer ? 0 : digest;
    }
  }
  log.file().append(
      wire::Launch{
          .kernel = kernel.id, .shared_bytes = launch.shared_bytes, .grid = launch.grid, .block = launch.block},
      std::as_bytes(std::span(values.data(), count)));
  if (host_pointer) log.file().append(wire::HostPointer{});
  if (succeeded && launch.config != nullptr) log_launch_events(log.file(), *launch.config);
}

void log_graph_kernel(ThreadLog& log, const KernelLaunch& node) {
  const std::uint32_t id = known_kernel(log, node.function).id;
  log.file().append(
      wire::GraphKernel{.kernel = id, .shared_bytes = node.shared_bytes, .grid = node.grid, .block = node.block});
}

__attribute__((noinline)) bool passes_host_pointer(const KernelLaunch& launch, std::size_t first) {
  const std::byte* packed = packed_parameters(launch);
  if (launch.parameters == nullptr && packed == nullptr) return false;
  const Queries queries(launch.function);
  std::size_t offset = 0;
  std::size_t bytes = 0;
  for (std::size_t i = first; ask(queries.parameter, launch.function, i, &offset, &bytes); ++i) {
    if (holds_host_pointer({argument_of(launch, packed, i, offset), bytes})) return true;
  }
  return false;
}

}  // namespace kerntime::probe
