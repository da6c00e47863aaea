// occupancy and explain.
#include "report/occupancy.hpp"

#include <fmt/format.h>

#include <regex>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "base/pattern.hpp"
#include "cli/commands.hpp"
#include "gpu/device_query.hpp"
#include "report/studies.hpp"
#include "runner/study_program.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

gpu::PastedCard card_in(const std::string& name, std::optional<int> number = {}) {
  try {
    return gpu::read_device_query(read_file(name == "-" ? "/dev/stdin" : name, limits::kTextFile), number);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", name, error.what()));
  }
}

std::optional<int> index_in(std::string_view text) {
  const bool is_index =
      !text.empty() && text.size() <= 2 && text.find_first_not_of("0123456789") == std::string_view::npos;
  return is_index ? std::optional(std::stoi(std::string(text))) : std::nullopt;
}

// A card's name, a GPU's index, or FILE[:INDEX].
gpu::Card card_for(const std::string& device, std::vector<std::string>& notes) {
  if (index_in(device)) {
    const DeviceList here{Json::parse(run_study_program({"properties"}))};
    return gpu::read_device_query(to_text(here, false), index_in(device)).card;
  }
  if (std::error_code ignored; !fs::is_regular_file(device, ignored)) {
    const std::size_t colon = device.rfind(':');
    if (const auto index = index_in(device.substr(colon + 1))) return card_in(device.substr(0, colon), index).card;
    if (gpu::is_architecture(device) || (device != "-" && !contains_any(device, {"/", "."})))
      return gpu::card_named(device);
  }
  const auto [card, numbers] = card_in(device);
  if (numbers.size() > 1) {
    notes.push_back(fmt::format("This is the first of {} devices. For the next, give --device {}:{}", numbers.size(),
                                device, numbers[1]));
  }
  return card;
}

// The product of "1024" or "32x32". With no card, a block has the limits that all architectures share.
template <class Number>
std::optional<Number> size_in(const std::string& text, bool of_grid,
                              const gpu::Architecture& on = gpu::architectures().back()) {
  if (text.empty()) return std::nullopt;
  std::smatch match;
  if (text.size() > 60 ||
      !std::regex_match(text, match, std::regex(R"(([1-9]\d{0,17})(?:x([1-9]\d{0,17}))?(?:x([1-9]\d{0,17}))?)"))) {
    throw Error(fmt::format("{} takes a count of 1 or more, such as 256 or 16x16, and not {}",
                            of_grid ? "--grid" : "--block", text));
  }
  gpu::Sizes sizes{};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    sizes[axis] = match[axis + 1].matched ? std::stoll(match[axis + 1]) : 1;
  if (const std::string why = why_impossible_shape(on, sizes, of_grid); !why.empty())
    throw Error("this launch cannot run: " + why);
  return static_cast<Number>(sizes[0] * sizes[1] * sizes[2]);
}

gpu::Binary chosen_kernels(const OccupancyOptions& options) {
  check_pattern(options.kernel, "--kernel");
  gpu::Binary binary = gpu::read_binary(options.binary);
  const Pattern wanted(options.kernel);
  if (std::erase_if(binary.kernels, [&](const auto& each) { return !wanted.occurs_in(each.signature); }) != 0 &&
      binary.kernels.empty())
    throw Error(fmt::format("no kernel in {} matches {}", options.binary, options.kernel));
  return binary;
}

}  // namespace

int occupancy_command(const OccupancyOptions& options) {
  refuse_to_overwrite({options.json}, {options.device});
  const ReportWriter writer(options.json, stdout);
  gpu::OccupancyReport report;
  report.needs = {options.registers, options.shared};
  report.card = card_for(options.device, report.notes);
  report.grid = size_in<std::int64_t>(options.grid, true, report.card.architecture);
  report.occupancy = occupancy_of(report.card, report.needs,
                                  size_in<int>(options.block, false, report.card.architecture), report.grid);
  if (options.registers == 0)
    report.notes.emplace_back("Registers are taken to be no limit. Give --registers, which kerntime explain shows.");
  if (options.shared > 48 << 10)
    report.notes.emplace_back("Above 48 KiB, shared memory must be dynamic and asked for with cudaFuncSetAttribute.");
  if (report.grid && !report.occupancy.waves)
    report.notes.emplace_back("Waves need a card, and not only its architecture.");
  writer.write(report);
  return 0;
}

int explain_command(const OccupancyOptions& options) {
  refuse_to_overwrite({options.json}, {options.binary, options.device});
  const ReportWriter writer(options.json, stdout);
  std::vector<std::string> notes;
  const auto card = options.device.empty() ? std::nullopt : std::optional(card_for(options.device, notes));
  gpu::Explanation explanation = explain(chosen_kernels(options), card, size_in<int>(options.block, false));
  explanation.notes.insert(explanation.notes.end(), notes.begin(), notes.end());
  writer.write(explanation);
  return 0;
}

}  // namespace kerntime
