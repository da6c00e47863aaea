// Source text, through the flow. The first letter chooses the language, and whether the text is an excerpt.
#include <algorithm>

#include "harness.hpp"
#include "source/flow.hpp"
#include "source/queries.hpp"
#include "source/redaction.hpp"

namespace kerntime::fuzz {

void try_input(std::string_view input) {
  if (input.empty()) return;
  const bool is_python = input.front() % 2 == 0;
  const source::Grammar grammar = is_python ? source::Grammar::python : source::Grammar::cpp;
  const std::string text = source::with_plain_lines(input.substr(1));
  source::files_named_in(grammar, text);
  source::without_strings(grammar, text);
  static_cast<void>(source::Line(grammar, text.substr(0, text.find('\n'))));
  source::lines_that_call(source::Tree(grammar, text), "step", 2, "time");

  // Each of the first lines reads a clock twice: directly, and under a call from the last line.
  const auto last = static_cast<std::uint32_t>(std::ranges::count(text, '\n') + 1);
  const bool any_line = (input.front() & 4) != 0;
  std::vector<source::ClockSite> sites;
  std::vector<source::ClockRead> reads;
  for (std::uint32_t line = 1; line <= std::min(last, 40U); ++line) {
    sites.push_back({{{line, "file", is_python ? "<module>" : "main", "", line, any_line}}, "now"});
    sites.push_back({{{0U, "file", "main", "", last, any_line, line % 2 == 0},
                      {100 + line, "file", "step", "Watch", line, any_line}},
                     "now"});
  }
  reads.reserve(2 * sites.size());
  for (std::uint32_t read = 0; read < 2 * sites.size(); ++read)
    reads.push_back({read * 2 % static_cast<std::uint32_t>(sites.size()) + (read < sites.size() ? 0U : 1U)});
  source::follow_clocks(source::Code({{"file", {grammar, {{1, text}}, (input.front() & 2) == 0}}}), sites, reads);
}

}  // namespace kerntime::fuzz
