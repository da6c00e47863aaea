#include "gpu/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"

namespace kerntime::gpu {
namespace {

bool runs_on(const Architecture& card, PtxTarget code) {
  const int own = card.major * 10 + card.minor;
  if (code.reach == PtxTarget::Reach::one_capability) return code.architecture == own;
  return code.architecture <= own && (code.reach != PtxTarget::Reach::family || code.architecture / 10 == card.major);
}

// Code runs on later cards of its own major version. Failing that, the nearest code is the best guide.
std::pair<bool, int> distance_from(const Architecture& card, const CompiledKernel& code) {
  const auto reach = code.is_specific ? PtxTarget::Reach::one_capability : PtxTarget::Reach::family;
  return {!runs_on(card, {code.architecture, reach}), std::abs(card.major * 10 + card.minor - code.architecture)};
}

void add_notes(const Binary& binary, bool foreign, Explanation& result) {
  if (result.only_portable) {
    result.notes.push_back(
        fmt::format("This is only PTX{} (compute_{}). Registers and local memory are decided when it is compiled "
                    "for a GPU, so build it with nvcc -arch=sm_NN.",
                    binary.is_ptx ? "" : " or LTO code", fmt::join(binary.portable, ", compute_")));
  } else if (binary.portable_only != 0) {
    result.notes.emplace_back("Part of it is only PTX or LTO code, and those kernels are not listed.");
  } else if (binary.kernels.empty()) {
    result.notes.emplace_back(
        "It holds no CUDA kernel. They may be in a library that it loads, or compiled as it runs.");
  }
  if (foreign) {
    result.notes.push_back(
        fmt::format("Some of this code is not for the {}. The driver would compile it afresh from PTX, "
                    "and its registers may then differ.",
                    result.device));
  }
  if (binary.unlinked)
    result.notes.emplace_back(
        "This code is not linked yet, so the figures leave out the functions that it calls, "
        "and the shared memory of templates and of file scope.");
}

}  // namespace

Explanation explain(const Binary& binary, const std::optional<Card>& card, std::optional<int> block) {
  if (block > kMostThreadsInBlock)
    throw Error(
        fmt::format("this block cannot run: {} threads is beyond the limit of {}", *block, kMostThreadsInBlock));
  Explanation result{.device = card ? card->name : "",
                     .only_portable = binary.kernels.empty() && !binary.portable.empty()};
  std::map<std::string_view, std::pair<bool, int>> nearest;
  for (const CompiledKernel& kernel : binary.kernels) {
    if (!card) break;
    const auto distance = distance_from(card->architecture, kernel);
    auto& best = nearest.try_emplace(kernel.signature, distance).first->second;
    best = std::min(best, distance);
  }

  bool foreign = false;
  std::vector<Explanation::Kernel> stranded;
  for (const CompiledKernel& kernel : binary.kernels) {
    if (card && distance_from(card->architecture, kernel) != nearest.at(kernel.signature)) continue;
    const bool is_foreign = card && nearest.at(kernel.signature).first;
    if (is_foreign &&
        std::ranges::none_of(kernel.ptx, [&](PtxTarget each) { return runs_on(card->architecture, each); })) {
      stranded.push_back({kernel, {}, "it has no code, and no PTX, that this card can run"});
      continue;
    }
    foreign |= is_foreign;
    Explanation::Kernel& row = result.kernels.emplace_back(Explanation::Kernel{kernel});
    try {
      row.occupancy =
          occupancy_of(card ? *card : Card{"", architecture_of(kernel.architecture / 10, kernel.architecture % 10)},
                       kernel.needs, block);
    } catch (const Error& error) {
      row.why_none = error.what();
    }
  }

  if (result.kernels.empty()) {
    result.kernels = std::move(stranded);
  } else if (!stranded.empty()) {
    result.notes.push_back(
        fmt::format("Kernels that the {} cannot run are left out: {}.", card->name, stranded.size()));
  }
  add_notes(binary, foreign, result);
  return result;
}
}  // namespace kerntime::gpu
