#include "report/sentences/findings.hpp"

namespace kerntime {

const char* name_of(Severity severity) {
  constexpr std::array kNames = {"error", "warning", "note"};
  return kNames.at(static_cast<std::size_t>(severity));
}

Wording wording_of(const Finding& finding) {
  return std::visit([&](const auto& evidence) { return rules::wording(evidence, finding); }, finding.evidence->of);
}

}  // namespace kerntime
