#include <fmt/format.h>

#include <string>
#include <utility>

#include "analysis/changes/run_changes.hpp"
#include "base/command_line.hpp"
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "report/changes/changes.hpp"

namespace kerntime {
namespace {

void refuse_options_of_kernels(const CompareOptions& options) {
  const auto refuse = [](bool is_given, std::string_view option, std::string_view why) {
    if (is_given) throw Error(fmt::format("{} does not apply to recordings: {}", option, why));
  };
  constexpr std::string_view kByStep = "they are compared by step, cause and line";
  constexpr std::string_view kNotRun = "nothing is run or measured";
  refuse(!options.against.empty(), "--against", kByStep);
  refuse(options.work.is_given(), options.work.bytes > 0 ? "--bytes" : "--flops", kByStep);
  refuse(!options.kernel.empty(), "--kernel", kByStep);
  refuse(!options.range.empty(), "--range", "record only that range, with kerntime run --range");
  refuse(options.tolerance >= 0, "--tolerance", "they hold no outputs");
  refuse(options.warm, "--warm", kNotRun);
  refuse(options.inquiry.counters, "--counters", kNotRun);
  refuse(options.inquiry.why, "--why", kNotRun);
  refuse(options.has_budget, "--budget", kNotRun);
  refuse(!options.outputs.html.empty(), "--html", "use --markdown, or kerntime report --html on each");
}

int gate_status(const RunChanges& changes, const std::string& fail_on) {
  if (fail_on.empty()) return 0;
  if (!changes.has_times()) throw Error(kNothingToJudge);
  if (fails_gate(changes.total.verdict, fail_on)) return kFailOnMet;
  for (const ComparedRun* run : {&changes.a, &changes.b}) {
    if (cut_short(*run) != nullptr)
      throw Error(fmt::format("--fail-on cannot pass {}: its program failed, or was recorded only in part", run->name));
  }
  return 0;
}

}  // namespace

int compare_recordings(const CompareOptions& options) {
  refuse_options_of_kernels(options);
  if (options.sides.size() != 2) throw Error("give two recordings: kerntime compare old.kt new.kt");
  refuse_to_overwrite(options.outputs.files(), options.sides);
  const ReportWriter writer(options.outputs, stdout);
  // One at a time, so that only one trace is in memory.
  const auto run_in = [&](const std::string& side) {
    const ProgressLine::Step reading = writer.step("reading a recording");
    Inputs inputs = read_inputs({side}, options.outputs.files());
    // The lines of calls are exact, and every recording has them. Those of samples would differ by chance.
    for (Recording& recording : inputs.recordings) {
      for (Trace& trace : recording.processes) trace.samples.clear();
    }
    return analyse_for_comparison(without_secrets(side), inputs.recordings, inputs.members);
  };
  ComparedRun a = run_in(options.sides.front());
  const RunChanges changes = changes_between(std::move(a), run_in(options.sides.back()), options.threshold / 100);
  writer.write([&](bool colour) { return to_text(changes, colour); },
               [&](Format format) { return format == Format::markdown ? to_markdown(changes) : to_json(changes); });
  return gate_status(changes, options.fail_on);
}

}  // namespace kerntime
