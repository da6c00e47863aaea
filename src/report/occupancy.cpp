#include "report/occupancy.hpp"

#include <fmt/format.h>

#include "base/names.hpp"
#include "base/words.hpp"
#include "report/case_words.hpp"
#include "report/json_parts.hpp"

namespace kerntime::gpu {
namespace {

Json json_of(const std::optional<Occupancy>& given) {
  const Occupancy of = given.value_or(Occupancy());
  Json json = {{"block", of.block},
               {"blocks_per_sm", of.blocks_per_sm},
               {"occupancy", of.occupancy},
               {"limiter", name_of(of.limiter)},
               {"waves", if_given(of.waves)},
               {"tail", if_given(of.tail)},
               {"suggested", {{"block", of.suggested_block}, {"grid", if_given(of.suggested_grid)}}}};
  for (Json& field : json) field = if_known(given.has_value(), field);
  return json;
}

std::string document(Json json, const std::vector<std::string>& notes) {
  json["notes"] = Json::array();
  for (const std::string& note : notes) json["notes"].push_back({{"kind", "limit"}, {"message", note}});
  return as_text(json);
}

std::string with_a_decimal(double number) {
  if (number < 10) return fmt::format("{:.2f}", number);
  const auto tenths = static_cast<std::uint64_t>(std::llround(number * 10));
  return fmt::format("{}.{}", with_commas(tenths / 10), tenths % 10);
}

std::string suggestion_in_words(const Occupancy& of) {
  return of.suggested_grid ? fmt::format("{} blocks of {}", *of.suggested_grid, of.suggested_block)
                           : fmt::format("blocks of {}", of.suggested_block);
}

}  // namespace

std::string to_text(const OccupancyReport& report, bool colour) {
  const Occupancy& of = report.occupancy;
  const Card& card = report.card;
  Page page(colour);
  page.add(card.name, Style::bold).add(fmt::format(": compute capability {}", card.architecture.capability()));
  page.add(card.multiprocessors != 0 ? ", " + counted(card.multiprocessors, "multiprocessor") : "").end_line();
  Rows rows = {{"block", counted(of.block, "thread")},
               {"blocks per SM", fmt::format("{}, limited by {}", of.blocks_per_sm, name_of(of.limiter))},
               {"occupancy", fmt::format("{:.0f}%", of.occupancy * 100)}};
  if (of.waves) {
    rows.push_back({"waves", fmt::format("{}, of {} each", with_a_decimal(*of.waves),
                                         counted(std::size_t{1} * of.blocks_per_sm * card.multiprocessors, "block"))});
    rows.push_back({"tail", fmt::format("the last wave is {:.0f}% full, which wastes {:.1f}% of the launch",
                                        *of.tail * 100, (1 - *of.waves / std::ceil(*of.waves)) * 100)});
  }
  rows.push_back({"suggested", suggestion_in_words(of) +
                                   (of.suggested_grid ? ": one wave of the largest block of best occupancy" : "")});
  for (const auto& row : rows) page.add(fmt::format("  {:15}{}", row[0], row[1])).end_line();
  return finish(page, report.notes, {});
}

std::string to_json(const OccupancyReport& report) {
  const Card& card = report.card;
  Json json = {{"schema", kJsonSchema},
               {"device", card.name},
               {"compute_capability", card.architecture.capability()},
               {"multiprocessors", if_known(card.multiprocessors != 0, card.multiprocessors)},
               {"grid", if_given(report.grid)},
               {"registers", if_known(report.needs.registers != 0, report.needs.registers)},
               {"shared_bytes", report.needs.shared_bytes}};
  json.update(json_of(report.occupancy));
  return document(json, report.notes);
}

std::string to_text(const Explanation& explanation, bool colour) {
  Page page(colour);
  Rows rows = {{"kernel", "code", "limiter", "registers", "shared", "local", "block", "blocks per SM", "occupancy",
                "suggested"}};
  std::vector<std::string> remarks;
  for (const Explanation::Kernel& kernel : explanation.kernels) {
    std::vector<std::string>& row = rows.emplace_back();
    row = {short_name(kernel.signature),
           fmt::format("sm_{}", kernel.architecture),
           "",
           std::to_string(kernel.needs.registers),
           with_commas(kernel.needs.shared_bytes),
           with_commas(kernel.local_bytes)};
    if (kernel.recurses) remarks.push_back(row[0] + " recurses, so its stack may grow beyond the local memory shown.");
    if (const std::optional<Occupancy>& of = kernel.occupancy) {
      row[2] = name_of(of->limiter);
      row.insert(row.end(), {std::to_string(of->block), std::to_string(of->blocks_per_sm),
                             fmt::format("{:.0f}%", of->occupancy * 100), suggestion_in_words(*of)});
    } else {
      remarks.push_back(fmt::format("{}: {}.", row[0], kernel.why_none));
    }
  }
  if (rows.size() > 1) {
    page.table(rows, 3);
    page.end_line();
    page.paragraph(
        fmt::format(
            "Shared memory is the static bytes of a block, and local memory the bytes of a thread. Occupancy is on {}, "
            "with no dynamic shared memory.",
            explanation.device.empty() ? "the code's own architecture" : "the " + explanation.device),
        0);
  }
  remarks.insert(remarks.end(), explanation.notes.begin(), explanation.notes.end());
  return finish(page, remarks, {});
}

std::string to_json(const Explanation& explanation) {
  Json json = {{"schema", kJsonSchema},
               {"device", known(explanation.device)},
               {"ptx_only", explanation.only_portable},
               {"kernels", Json::array()}};
  for (const Explanation::Kernel& kernel : explanation.kernels) {
    Json& row = json["kernels"].emplace_back(Json{{"name", short_name(kernel.signature)},
                                                  {"signature", kernel.signature},
                                                  {"arch", fmt::format("sm_{}", kernel.architecture)},
                                                  {"registers", kernel.needs.registers},
                                                  {"shared_bytes", kernel.needs.shared_bytes},
                                                  {"local_bytes", kernel.local_bytes},
                                                  {"recurses", kernel.recurses},
                                                  {"largest_block", kernel.needs.largest_block},
                                                  {"no_occupancy_because", known(kernel.why_none)}});
    row.update(json_of(kernel.occupancy));
  }
  return document(json, explanation.notes);
}

}  // namespace kerntime::gpu
