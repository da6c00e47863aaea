// The small parsers of text. The first letter chooses one.
#include <sstream>

#include "analysis/cases/case_pairing.hpp"
#include "analysis/cases/unpaired_total.hpp"
#include "analysis/suppressions.hpp"
#include "base/names.hpp"
#include "experiments/output_comparison.hpp"
#include "gpu/device_query.hpp"
#include "harness.hpp"
#include "report/timings_json.hpp"
#include "report/timings_text.hpp"
#include "trace/job.hpp"

namespace kerntime::fuzz {
namespace {

void try_saved_results(std::string_view text) {
  const BenchResults saved = read_saved_results(as_file(text));
  CompareResults results{.threshold = 0.01};
  const auto middle = saved.cases.begin() + std::ssize(saved.cases) / 2;
  pair_cases(saved.cases, {middle, saved.cases.end()}, false, results);
  judge_unpaired(results);
  add_unpaired_total({saved.selection.is_known, "", saved.selection.left_out}, {}, results);
  to_text(results, false);
  to_markdown(results);
  to_json(results);
}

void try_name(std::string_view text) {
  const std::string name = demangle(std::string(text));
  short_name(name);
  base_name(name);
  element_size(name);
}

void try_outputs(std::string_view text) {
  const auto third = [&](std::size_t which) {
    const std::string part(text.substr(text.size() / 3 * which, text.size() / 3));
    return Outcome{0, std::make_shared<const Printed>([part] { return std::make_unique<std::istringstream>(part); })};
  };
  compare_outcomes(std::array{third(0), third(1)}, std::array{third(2)});
}

}  // namespace

void try_input(std::string_view input) {
  if (input.empty()) return;
  const std::string_view text = input.substr(1);
  switch (input.front()) {
    case 'd': return static_cast<void>(gpu::read_device_query(std::string(text)));
    case 'l': return static_cast<void>(launcher_of(text));
    case 'n': return try_name(text);
    case 'o': return try_outputs(text);
    case 'r': return try_saved_results(text);
    case 's': return static_cast<void>(parse_suppressions(text, "input"));
    default: return;
  }
}

}  // namespace kerntime::fuzz
