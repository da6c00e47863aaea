#include "analysis/notes.hpp"
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/mine.hpp"
#include "cli/recovery.hpp"

namespace kerntime {

int report_command(const ReportOptions& options) {
  refuse_to_overwrite(options.outputs.files(), options.inputs);
  refuse_to_overwrite(options.outputs.files(), {options.outputs.suppress});
  Outputs outputs(options.outputs, stdout);
  const std::string mine = mine_list(options.outputs.mine);
  if (!mine.empty() && options.inputs.empty()) throw Error("give a FILE with --mine: recover the run first");
  const Inputs inputs = [&] {
    const ProgressLine::Step reading = outputs.step("reading");
    return options.inputs.empty() ? recover_runs() : read_inputs(options.inputs, options.outputs.files(), mine);
  }();
  Results results = outputs.analyse(inputs.recordings, inputs.members);
  for (const RunNote& note : inputs.notes) add_note(results, note);
  note_unused_mine(options.outputs.mine, inputs.recordings, results);
  return outputs.write(results);
}

}  // namespace kerntime
