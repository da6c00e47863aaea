#include "replay/stall_sampler.hpp"

#include <cupti_pcsampling.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "measure/sass.hpp"
#include "sampling/profiler_call.hpp"

namespace kerntime::replay {
namespace {

#define SAMPLER(function, Parameters, ...) \
  sampling::call_profiler(#function, Parameters{Parameters##Size, nullptr, __VA_ARGS__})

using Tally = std::uint32_t wire::Stalls::*;

// Each reason is also there with _not_issued, for a part of the same samples.
Tally tally_for(std::string_view reason) {
  if (!contains(reason, "_stalled_") || reason.ends_with("_not_issued")) return nullptr;
  if (reason.ends_with("_stalled_selected")) return &wire::Stalls::issued;
  if (reason.ends_with("_scoreboard")) return &wire::Stalls::for_result;
  return contains_any(reason, {"_barrier", "_drain"}) ? &wire::Stalls::for_others : &wire::Stalls::for_unit;
}

std::map<std::uint32_t, Tally> stall_reasons(CUcontext context) {
  std::size_t count = 0;
  SAMPLER(cuptiPCSamplingGetNumStallReasons, CUpti_PCSamplingGetNumStallReasonsParams, context, &count);
  std::vector<std::uint32_t> indices(count);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> texts(count);
  std::vector<char*> names(count);
  std::ranges::transform(texts, names.begin(), [](auto& text) { return text.data(); });
  SAMPLER(cuptiPCSamplingGetStallReasons, CUpti_PCSamplingGetStallReasonsParams, context, count, indices.data(),
          names.data());
  std::map<std::uint32_t, Tally> reasons;
  for (std::size_t i = 0; i < count; ++i) reasons[indices[i]] = tally_for(names[i]);
  return reasons;
}

// Each multiprocessor takes a sample in 2 to the power of this many cycles.
std::uint32_t period_for(double time) {
  constexpr double kWanted = 200'000, kShortest = 5, kLongest = 31;
  const measure::Card card = sampling::current_card();
  const double cycles = time * card.megahertz / 1000 * card.multiprocessors;
  return static_cast<std::uint32_t>(std::clamp(std::log2(cycles / kWanted), kShortest, kLongest));
}

struct SampleBuffer {
  static constexpr std::size_t kPlaces = 8192;
  std::vector<CUpti_PCSamplingPCData> places{kPlaces};
  std::vector<CUpti_PCSamplingStallReason> counts;
  CUpti_PCSamplingData data{.size = sizeof data, .collectNumPcs = kPlaces, .pPcData = places.data()};

  explicit SampleBuffer(std::size_t reasons) : counts(kPlaces * reasons) {
    for (std::size_t i = 0; i < kPlaces; ++i) places[i].stallReason = &counts[i * reasons];
  }
};

void configure(CUcontext context, double time, std::vector<std::uint32_t>& reasons, SampleBuffer& buffer) {
  std::array<CUpti_PCSamplingConfigurationInfo, 5> settings{};
  settings[0].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD;
  settings[0].attributeData.samplingPeriodData.samplingPeriod = period_for(time);
  settings[1].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON;
  settings[1].attributeData.stallReasonData = {reasons.size(), reasons.data()};
  settings[2].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER;
  settings[2].attributeData.samplingDataBufferData.samplingDataBuffer = &buffer.data;
  settings[3].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE;
  settings[3].attributeData.collectionModeData.collectionMode = CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED;
  // CUPTI's own 512 MB would be pinned anew for each kernel. Our samples take a few.
  settings[4].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE;
  settings[4].attributeData.hardwareBufferSizeData.hardwareBufferSize = std::size_t{32} << 20U;
  SAMPLER(cuptiPCSamplingSetConfigurationAttribute, CUpti_PCSamplingConfigurationInfoParams, context, settings.size(),
          settings.data());
}

// Several modules may have a kernel of one name, as Triton's variants do.
std::string image_with(const Modules& modules, const std::string& name, std::uint64_t checksum) {
  for (std::string& image : modules.images_with(name)) {
    const CUpti_GetCubinCrcParams asked{CUpti_GetCubinCrcParamsSize, image.size(), image.data()};
    if (sampling::call_profiler("cuptiGetCubinCrc", asked).cubinCrc == checksum) return std::move(image);
  }
  return {};
}

}  // namespace

Profile<wire::Stalls> sample_stalls(const Launch& launch, double time, const Modules& modules) {
  CUcontext context = nullptr;
  CU(cuCtxGetCurrent, &context);
  std::optional<SampleBuffer> parsed;  // CUPTI's, for as long as it samples
  SAMPLER(cuptiPCSamplingEnable, CUpti_PCSamplingEnableParams, context);
  const auto disable =
      sampling::at_the_end([&] { SAMPLER(cuptiPCSamplingDisable, CUpti_PCSamplingDisableParams, context); });
  std::map<std::uint32_t, Tally> tallies = stall_reasons(context);
  std::vector<std::uint32_t> reasons;
  reasons.reserve(tallies.size());
  for (const auto& [reason, tally] : tallies) reasons.push_back(reason);
  configure(context, time, reasons, parsed.emplace(reasons.size()));
  launch.run(launch.shape());
  CU(cuCtxSynchronize);

  Profile<wire::Stalls> profile{.name = mangled_name_of(launch.function())};
  SampleBuffer taken(reasons.size());
  do {
    SAMPLER(cuptiPCSamplingGetData, CUpti_PCSamplingGetDataParams, context, &taken.data);
    for (const CUpti_PCSamplingPCData& place : std::span(taken.places).first(taken.data.totalNumPcs)) {
      if (place.functionName == nullptr || place.functionName != profile.name) continue;
      if (profile.cubin.empty()) {
        profile.cubin = image_with(modules, profile.name, place.cubinCrc);
        profile.rows.resize(measure::code_of(profile.cubin, profile.name).size() / measure::kInstructionBytes);
      }
      const std::size_t index = place.pcOffset / measure::kInstructionBytes;
      for (const auto& [reason, samples] : std::span(place.stallReason, place.stallReasonCount)) {
        if (const Tally tally = tallies[reason]; tally != nullptr && index < profile.rows.size())
          profile.rows[index].*tally += samples;
      }
    }
  } while (taken.data.totalNumPcs != 0 && (taken.data.remainingNumPcs != 0 || parsed->data.totalNumPcs != 0));
  return profile;
}

}  // namespace kerntime::replay
