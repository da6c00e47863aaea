#include "report/checkup.hpp"

#include <fmt/format.h>

#include <array>

#include "report/json_parts.hpp"
#include "report/page.hpp"

namespace kerntime {
namespace {

constexpr std::array kStates = {"ok", "warning", "failed"};
constexpr std::array kStateStyles = {Style::good, Style::warning, Style::error};

}  // namespace

std::string to_text(const Checkup& checkup, bool colour) {
  Page page(colour);
  for (const Check& check : checkup.checks) {
    const auto state = static_cast<std::size_t>(check.state);
    page.add(fmt::format("{:8} ", kStates.at(state)), kStateStyles.at(state));
    page.add(fmt::format("{:12} {}", check.name, check.message)).end_line();
  }
  page.end_line();
  page.add(checkup.passed() ? "kerntime can record and time kernels here." : "kerntime cannot do all its work here.",
           Style::bold)
      .end_line();
  return page.text();
}

std::string to_json(const Checkup& checkup) {
  Json checks = Json::array();
  for (const Check& check : checkup.checks) {
    checks.push_back({{"name", check.name},
                      {"state", kStates.at(static_cast<std::size_t>(check.state))},
                      {"message", check.message}});
  }
  return as_text({{"schema", kJsonSchema}, {"passed", checkup.passed()}, {"checks", checks}});
}

}  // namespace kerntime
