#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/recovery.hpp"

namespace kerntime {

int report_command(const ReportOptions& options) {
  refuse_to_overwrite(options.outputs.files(), options.inputs);
  refuse_to_overwrite(options.outputs.files(), {options.outputs.suppress});
  Outputs outputs(options.outputs, stdout);
  const Inputs inputs = [&] {
    const ProgressLine::Step reading = outputs.step("reading");
    return options.inputs.empty() ? recover_runs() : read_inputs(options.inputs, options.outputs.files());
  }();
  Results results = outputs.analyse(inputs.recordings, inputs.members);
  results.notes.insert(results.notes.end(), inputs.notes.begin(), inputs.notes.end());
  return outputs.write(results);
}

}  // namespace kerntime
