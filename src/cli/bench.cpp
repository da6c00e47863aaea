// bench and tune, which differ only in what a rerun does at each launch.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/cases/case_choice.hpp"
#include "analysis/cases/case_rates.hpp"
#include "base/pattern.hpp"
#include "base/words.hpp"
#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"
#include "report/case_words.hpp"
#include "report/timings_json.hpp"
#include "report/timings_text.hpp"

namespace kerntime {
namespace {

std::vector<KernelCase> choose(const Survey& found, const BenchOptions& options, std::vector<Note>& notes) {
  if (!options.kernel.empty()) return matching(found.kernels, options.kernel);
  // A kernel that launches others may be the costliest, however short its own record.
  std::vector<KernelCase> chosen =
      costliest(found.kernels, options.tunes ? 10 : 50, found.has_unrecorded_work ? 0 : 0.01);
  if (const std::size_t left = found.kernels.size() - chosen.size(); left != 0) {
    notes.push_back({"left-out", fmt::format("Left out: {} with less of the GPU's time. To take all, give --kernel .",
                                             counted(left, "kernel"))});
  }
  return chosen;
}

}  // namespace

TuneResults time_kernels(TimedProgram& program, const BenchOptions& options) {
  TuneResults results{{program.command(), options.warm}, options.tolerance};
  results.cases = choose(program.found(), options, results.notes);
  for (KernelCase& each : results.cases) {
    const auto is_on_its_line = [&](const KernelCase& other) { return place_of(other) == place_of(each); };
    each.shares_its_line = std::ranges::count_if(program.found().kernels, is_on_its_line) > 1;
  }
  require_one_size(results.cases, options.work);
  results.sustained = options.sustained;
  results.lists_counters = options.inquiry.counters;
  results.lists_causes = options.inquiry.why;
  results.kernel_time = program.found().gpu_time;
  results.selection.pattern = options.kernel;
  if (options.kernel.empty()) {
    results.selection.left_out = results.kernel_time;
    for (const KernelCase& each : results.cases) results.selection.left_out -= each.total;
  }
  std::vector<KernelCase*> cases(results.cases.size());
  std::ranges::transform(results.cases, cases.begin(), [](KernelCase& each) { return &each; });

  ProgressBar bar(options.tunes ? "trying shapes in a rerun" : "replaying kernels in a rerun");
  using enum measure::Load;
  const measure::Load load = options.sustained ? sustained : (options.tunes || options.inquiry.why ? rested : both);
  const ReplaySettings settings{.tunes = options.tunes,
                                .warm = options.warm,
                                .tolerance = options.tolerance,
                                .budget = options.budget * measure::kSecond,
                                .goal = {.load = load},
                                .progress = [&](double share) { bar.show(share); }};
  results.tunings = program.replay(cases, settings).tunings;
  add_rates(results, options.work);
  program.explain(cases, settings, options.inquiry);
  results.notes.insert(results.notes.end(), program.notes().begin(), program.notes().end());
  return results;
}

void require_memory_for(const KernelCase& kernel) {
  if (kernel.out_of_memory) throw Error(fmt::format("cannot replay {}: {}", kernel.name(), kernel.obstacle));
}

int bench_command(const BenchOptions& options) {
  check_pattern(options.kernel, "--kernel");
  refuse_rerun_in_job(options.tunes ? "tune" : "bench");
  refuse_to_overwrite(options.outputs.files(), options.command);
  const ReportWriter writer(options.outputs, stderr);
  InputReplay input;
  ProgressLine::Step analysing;
  TimedProgram program(
      options.command, input, [&](std::string_view line) { writer.remark(line); },
      [&] { analysing = writer.step("analysing the first run"); });
  analysing = {};
  return unless_program_failed(program.status(), [&] {
    if (program.no_gpu()) throw Error(*program.no_gpu());
    const TuneResults results = time_kernels(program, options);
    survive_failed_writes();
    const auto patch = [&] {
      std::error_code ignored;  // a working folder that has been removed holds no repository
      return text_of(write_patch(results, {&program.sources(), 1}, Repository(std::filesystem::current_path(ignored))));
    };
    options.tunes ? writer.write("tune", results, patch) : writer.write<BenchResults>("bench", results);
    std::ranges::for_each(results.cases, require_memory_for);
    return program.was_interrupted() ? kInterrupted : 0;
  });
}

}  // namespace kerntime
