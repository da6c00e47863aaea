// tune's shapes, as edits of the launches.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/cases/timing_results.hpp"
#include "base/words.hpp"
#include "patch/checkout.hpp"
#include "patch/edited_files.hpp"
#include "patch/edits.hpp"
#include "patch/patch.hpp"
#include "report/case_words.hpp"

namespace kerntime::patch {
namespace {

bool is_literal(Syntax size) {
  return std::ranges::none_of(all_within(size),
                              [](Syntax node) { return node.type() == "identifier" && node.text() != "dim3"; });
}

std::string in_code(const Dimensions& sizes) {
  if (sizes[2] != 1) return fmt::format("dim3({})", fmt::join(sizes, ", "));
  return sizes[1] != 1 ? fmt::format("dim3({}, {})", sizes[0], sizes[1]) : std::to_string(sizes[0]);
}

// A grid that the program works out must go on covering any input. One with fewer threads than elements does that by
// its loop.
std::string grid_in_code(const SourceText& file, const std::vector<Syntax>& given, const measure::LaunchShape& old,
                         const measure::LaunchShape& best) {
  if (is_literal(given[0]) && is_literal(given[1])) return in_code(best.grid);
  const bool is_flat = old.blocks() == old.grid[0] && old.threads_in_block() == old.block[0] &&
                       best.blocks() == best.grid[0] && best.threads_in_block() == best.block[0];
  const std::uint64_t threads = std::uint64_t{old.grid[0]} * old.block[0];
  const std::uint64_t covering = (threads + best.block[0] - 1) / best.block[0];
  if (is_flat && std::uint64_t{best.grid[0]} * 2 <= covering) return in_code(best.grid);
  if (!is_flat || std::uint64_t{best.grid[0]} * best.block[0] + old.block[0] <= threads || best.grid[0] > covering)
    throw Declined{"its grid is worked out from the input, and the new one is known for this input only"};
  return fmt::format("(unsigned)((dim3({}).x * 1ull * dim3({}).x + {}) / {})", file.text_of(given[0]),
                     file.text_of(given[1]), best.block[0] - 1, best.block[0]);
}

}  // namespace

TextEdits reshape_launch(const SourceText& file, std::uint32_t line, const measure::LaunchShape& old,
                         const measure::LaunchShape& best) {
  const std::vector<Syntax> given = configuration_of(only_call_on(file, line, is_launch).back());
  TextEdits edits = {file.replace(given[0], grid_in_code(file, given, old, best)),
                     file.replace(given[1], in_code(best.block))};
  if (best.shared_bytes != old.shared_bytes && given.size() > 2)
    edits.push_back(file.replace(given[2], std::to_string(best.shared_bytes)));
  return edits;
}

}  // namespace kerntime::patch

kerntime::Patch kerntime::write_patch(const TuneResults& results, std::span<const Recording> recordings,
                                      const Repository& repository) {
  using namespace patch;
  Checkout checkout(repository, recordings);
  Patch made;
  Page list(false);
  EditedFiles edited;
  for (std::size_t i = 0; i < results.cases.size(); ++i) {
    const KernelCase& kernel = results.cases[i];
    std::string outcome = "changed";
    try {
      const wire::ShapeStep* best = kernel.obstacle.empty() ? results.tunings[i].best_step() : nullptr;
      if (best == nullptr) throw Declined{"no faster shape was found"};
      if (kernel.by_library || !kernel.place.has_line()) throw Declined{"its launch is on no known line of yours"};
      if (kernel.shares_its_line) throw Declined{"its line also launches other shapes or kernels"};
      const Checkout::File& file = checkout.file_of(kernel.place.stack.front());
      const TextEdits edits = reshape_launch(file.source, kernel.place.stack.front().line, kernel.shape, best->shape);
      TextEdits& all = edited.of(file);
      all.insert(all.end(), edits.begin(), edits.end());
      ++made.mended;
    } catch (const Declined& declined) {
      outcome = fmt::format("left, since {}", declined.why);
    } catch (const Changed& changed) {
      made.changed_file = changed.path;
    }
    list.add(fmt::format("  {}: {}.", label_of(kernel), outcome)).end_line();
  }
  made.text = fmt::format("kerntime's patch changes {} of {}.\n{}", made.mended,
                          counted(results.cases.size(), "launch"), list.text());
  made.text += edited.diffs();
  return made;
}
