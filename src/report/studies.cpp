#include "report/studies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "report/case_words.hpp"
#include "report/timing_words.hpp"

namespace kerntime {
namespace {

// A field's name gives its unit.
std::string value_in_words(std::string_view field, const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  const double number = value;
  if (field.ends_with("_ns")) return precisely(number);
  if (field.ends_with("per_second")) return fmt::format("{:.1f} GB/s", number / 1e9);
  if (field.ends_with("ceiling") || field == "occupancy") return fmt::format("{:.0f}%", number * 100);
  return value.is_number_integer() ? with_commas(value) : fmt::format("{:.2f}", number);
}

std::string heading_of(std::string field) {
  if (field.ends_with("_ns")) field.resize(field.size() - 3);
  std::ranges::replace(field, '_', ' ');
  return field;
}

// Rows with the same fields make one table.
void write_rows(Page& page, const Json& rows) {
  Rows table;
  const auto flush = [&] {
    if (!table.empty()) page.table(table, 1), page.end_line();
    table.clear();
  };
  for (const Json& row : rows) {
    std::vector<std::string> headings;
    std::vector<std::string> cells;
    for (const auto& field : row.items()) {
      headings.push_back(heading_of(field.key()));
      cells.push_back(value_in_words(field.key(), field.value()));
    }
    if (!table.empty() && table.front() != headings) flush();
    if (table.empty()) table.push_back(headings);
    table.push_back(cells);
  }
  flush();
}

}  // namespace

std::string to_text(const DeviceList& devices, bool colour) {
  Page page(colour);
  const auto line = [&](const std::string& label, const std::string& value) {
    page.add(fmt::format("  {:49} {}", label + ":", value)).end_line();
  };
  for (const Json& device : devices.json.at("devices")) {
    if (!page.text().empty()) page.end_line();
    page.add(fmt::format("Device {}: \"{}\"", device.at("index").get<int>(), device.at("name").get<std::string>()),
             Style::bold)
        .end_line();
    for (const auto& property : device.at("properties").items()) line(property.key(), property.value());
    if (device.at("measured").is_null()) line("Not measured", device.at("not_measured_because"));
    for (const auto& figure : device.at("measured").items())
      line("Measured " + heading_of(figure.key()), value_in_words(figure.key(), figure.value()));
  }
  return page.text();
}

std::string to_text(const StudyResults& studies, bool colour) {
  Page page(colour);
  page.add("Measured on " + studies.json.at("device").get<std::string>()).end_line();
  for (const Json& study : studies.json.at("studies")) {
    page.end_line();
    page.add(fmt::format("{}. {}", study.at("question").get<int>(), study.at("title").get<std::string>()), Style::bold)
        .end_line();
    page.end_line();
    write_rows(page, study.at("rows"));
    page.paragraph(study.at("answer").get<std::string>(), 0);
    if (!study.at("conjecture").is_null())
      page.end_line(), page.paragraph("Not measured: " + study.at("conjecture").get<std::string>(), 0);
  }
  return page.text();
}

}  // namespace kerntime
