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

// What a record of a launch is followed by.
class Values {
 public:
  // Gives a digest of them.
  std::uint64_t add_wide(const KernelLaunch& launch, const KnownKernel& kernel, const std::byte* packed) {
    std::uint64_t digest = age_of_addresses() + 1;
    for (std::uint32_t wide = kernel.wide; wide != 0; wide &= wide - 1) {
      const auto index = static_cast<std::size_t>(std::countr_zero(wide));
      std::memcpy(&words_[count_], argument_of(launch, packed, index, kernel.offsets[index]), sizeof(std::uint64_t));
      digest = std::rotl(digest * 0x9E3779B97F4A7C15ULL, 29) ^ words_[count_++];
    }
    return digest;
  }

  __attribute__((noinline)) void add_from_structs(const KernelLaunch& launch, const KnownKernel& kernel,
                                                  const std::byte* packed) {
    constexpr std::uint64_t kFirstAddress = 1ULL << 32U, kEndOfAddresses = 1ULL << processor::kAddressBits;
    const std::size_t end = count_ + kMostFromStructs;
    for (std::uint32_t rest = kernel.structs; rest != 0; rest &= rest - 1) {
      const auto index = static_cast<std::size_t>(std::countr_zero(rest));
      const std::byte* value = argument_of(launch, packed, index, kernel.offsets[index]);
      for (std::size_t at = 0; at + sizeof(std::uint64_t) <= kernel.bytes[index] && count_ < end;
           at += sizeof(std::uint64_t)) {
        std::memcpy(&words_[count_], value + at, sizeof(std::uint64_t));
        if (words_[count_] >= kFirstAddress && words_[count_] < kEndOfAddresses && words_[count_] % 4 == 0) ++count_;
      }
    }
  }

  [[nodiscard]] std::span<const std::uint64_t> words() const { return {words_.data(), count_}; }

 private:
  static constexpr std::size_t kMostFromStructs = 32;
  std::array<std::uint64_t, KnownKernel::kParameters + kMostFromStructs> words_;
  std::size_t count_ = 0;
};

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

  Values values;  // NOLINT(*-member-init): only those that were added are read
  const std::byte* packed = packed_parameters(launch);
  bool host_pointer = false;
  if (succeeded && (launch.parameters != nullptr || packed != nullptr)) {  // else they may be what the driver refused
    const std::uint64_t digest = values.add_wide(launch, kernel, packed);
    if (digest != kernel.cleared || kernel.structs != 0 || kernel.has_more) {
      host_pointer = finds_host_pointer(launch, kernel, values.words());
      kernel.cleared = host_pointer ? 0 : digest;
      values.add_from_structs(launch, kernel, packed);
    }
  }
  log.file().append(
      wire::Launch{
          .kernel = kernel.id, .shared_bytes = launch.shared_bytes, .grid = launch.grid, .block = launch.block},
      std::as_bytes(values.words()));
  if (host_pointer) log.file().append(wire::HostPointer{});
  if (succeeded && launch.config != nullptr) log_launch_events(log.file(), *launch.config);
}

void log_graph_kernel(ThreadLog& log, const KernelLaunch& node, bool is_listed) {
  const KnownKernel& kernel = known_kernel(log, node.function);
  Values values;  // NOLINT(*-member-init): only those that were added are read
  if (const std::byte* packed = packed_parameters(node); node.parameters != nullptr || packed != nullptr) {
    values.add_wide(node, kernel, packed);
    values.add_from_structs(node, kernel, packed);
  }
  log.file().append(wire::GraphKernel{.is_listed = is_listed,
                                      .kernel = kernel.id,
                                      .shared_bytes = node.shared_bytes,
                                      .grid = node.grid,
                                      .block = node.block},
                    std::as_bytes(values.words()));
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
