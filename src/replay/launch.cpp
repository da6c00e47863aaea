#include "replay/launch.hpp"

#include <cstring>

#include "base/names.hpp"

namespace kerntime::replay {

CUfunction function_behind(CUfunction handle) {
  const char* name = nullptr;
  if (!CU_SUCCEEDS(cuFuncGetName, &name, handle)) CU(cuKernelGetFunction, &handle, reinterpret_cast<CUkernel>(handle));
  return handle;
}

std::string mangled_name_of(CUfunction handle) {
  const char* name = nullptr;
  const bool known = handle != nullptr && (CU_SUCCEEDS(cuFuncGetName, &name, handle) ||
                                           CU_SUCCEEDS(cuKernelGetName, &name, reinterpret_cast<CUkernel>(handle)));
  return known && name != nullptr ? name : "";
}

measure::LaunchShape shape_of(const probe::KernelLaunch& launch) {
  return {launch.grid, launch.block, launch.shared_bytes};
}

Launch::Launch(const probe::Call& call, const std::string& signature)
    : original_(call.launch),
      function_(function_behind(call.launch.function)),
      stream_(reinterpret_cast<CUstream>(call.stream)),
      names_stream_(call.stream != (call.per_thread_form ? wire::kPerThreadStream : wire::kLegacyStream)),
      shape_(shape_of(call.launch)) {
  const CUlaunchConfig* config = original_.config;
  for (unsigned i = 0; config != nullptr && config->attrs != nullptr && i < config->numAttrs; ++i) {
    // An early start would overlap the flush before it.
    if (config->attrs[i].id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
      attributes_.push_back(config->attrs[i]);
    }
  }
  if (std::string_view(call.name) == "cuLaunchCooperativeKernel") {
    attributes_.emplace_back().id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes_.back().value.cooperative = 1;
  }
  read_arguments(signature);
}

void Launch::read_arguments(const std::string& signature) {
  const std::byte* packed = probe::packed_parameters(original_);
  if (packed == nullptr && original_.parameters == nullptr) return;
  const std::vector<std::string_view> types = parameter_types(signature);
  std::size_t offset = 0;
  std::size_t bytes = 0;
  for (std::size_t index = 0; CU_SUCCEEDS(cuFuncGetParamInfo, function_, index, &offset, &bytes); ++index) {
    const auto* value = packed != nullptr ? packed + offset : static_cast<std::byte*>(original_.parameters[index]);
    arguments_.emplace_back(value, value + bytes);
    for (std::size_t at = 0; at + sizeof(CUdeviceptr) <= bytes; at += sizeof(CUdeviceptr)) {
      words_.push_back({0, index < types.size() ? types[index] : ""});
      std::memcpy(&words_.back().value, value + at, sizeof(CUdeviceptr));
    }
  }
}

CUmodule Launch::module() const {
  CUmodule module = nullptr;
  CU(cuFuncGetModule, &module, function_);
  return module;
}

CUresult Launch::try_to_run(const measure::LaunchShape& shape) const {
  const auto& [grid, block, shared_bytes] = shape;
  const CUlaunchConfig config{grid[0],
                              grid[1],
                              grid[2],
                              block[0],
                              block[1],
                              block[2],
                              shared_bytes,
                              stream_,
                              const_cast<CUlaunchAttribute*>(attributes_.data()),
                              static_cast<unsigned>(attributes_.size())};
  return KERNTIME_ENTRY(cuLaunchKernelEx)(&config, original_.function, original_.parameters, original_.extra);
}

std::uint32_t Launch::attribute(CUfunction_attribute which) const {
  int value = 0;
  CU(cuFuncGetAttribute, &value, which, function_);
  return static_cast<std::uint32_t>(value);
}

measure::ShapeLimits Launch::limits() const {
  const auto resident = [this](const measure::LaunchShape& shape) {
    int blocks = 0;
    const bool known = CU_SUCCEEDS(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function_,
                                   static_cast<int>(shape.threads_in_block()), shape.shared_bytes);
    return known ? static_cast<std::uint32_t>(blocks) : 0;
  };
  return {sampling::device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), resident};
}

wire::KernelFacts Launch::facts() const {
  const measure::ShapeLimits room = limits();
  const double resident = room.blocks_per_multiprocessor(shape_);
  const std::uint32_t warps = (shape_.threads_in_block() + 31) / 32;
  return {.known = true,
          .registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
          .static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
          .local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          .occupancy =
              resident * warps * 32 / sampling::device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          .waves = resident > 0 ? shape_.blocks() / (resident * room.multiprocessors) : 0,
          .names_stream = names_stream_,
          .has_attributes = original_.config != nullptr ? original_.config->numAttrs != 0 : !attributes_.empty(),
          .card = sampling::current_card()};
}

}  // namespace kerntime::replay
