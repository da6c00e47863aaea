// Executables, archives, fat binaries and cubins with their machine code and line tables.
#include "experiments/kernel_profiles.hpp"
#include "gpu/explanation.hpp"
#include "harness.hpp"
#include "measure/cubin.hpp"
#include "report/occupancy.hpp"

void kerntime::fuzz::try_input(std::string_view input) {
  const measure::Cubin cubin = measure::read_cubin(input);
  if (!cubin.kernels.empty()) {
    KernelProfile profile{
        .timing = {.median = 1e6}, .shape = {{64, 1, 1}, {64, 1, 1}}, .facts = {.card = {1e12, 1e7, 1500, 90, 100}}};
    read_code(std::string(input), cubin.kernels.begin()->first, profile);
    for (const measure::Instruction& each : profile.code)
      profile.accesses.push_back(each.is_reported() ? wire::Accesses{9, 99, 99, 9, 99, 9, 9, wire::Space::global}
                                                    : wire::Accesses());
    explain(profile);
  }
  const gpu::Binary binary = gpu::read_binary(as_file(input));
  to_json(gpu::explain(binary, {}, 256));
  to_text(gpu::explain(binary, gpu::card_named("h100"), {}), false);
}
