#include "cli/block_report.hpp"

#include "analysis/analyse.hpp"
#include "analysis/notes.hpp"
#include "report/json.hpp"
#include "report/json_parts.hpp"
#include "report/sentences/sentences.hpp"
#include "report/terminal.hpp"
#include "resolve/pairing/pairing.hpp"
#include "resolve/python_run.hpp"

namespace kerntime {
namespace {

// With one of these notes, the lack of a wait or a finding shows nothing.
const RunNote* reason_to_doubt(const Results& results) {
  constexpr std::array kBlind = {NoteKind::no_cuda,         NoteKind::window_empty,        NoteKind::kernel_crashed,
                                 NoteKind::unwrapped_entry, NoteKind::gpu_records_absent,  NoteKind::missed_entry,
                                 NoteKind::unknown_python,  NoteKind::gpu_records_yielded, NoteKind::launch_blocking,
                                 NoteKind::no_script_lines};
  if (const RunNote* part = unchecked_part(results)) return part;
  const auto found = std::ranges::find_first_of(results.notes, kBlind, {}, &RunNote::kind);
  return found != results.notes.end() ? &*found : nullptr;
}

}  // namespace

std::string report_on_block(const std::function<Recording()>& read, std::span<const Suppression> suppressions) try {
  Recording recording = read();
  std::ranges::for_each(recording.processes, keep_clock_flow);
  prepare_python_runs(recording);
  Results results = analyse({&recording, 1}, suppressions);
  std::erase_if(results.notes, [](const RunNote& note) { return note.kind == NoteKind::unused_suppression; });
  const RunNote* doubt = reason_to_doubt(results);
  return as_text({{"text", to_text(results, false)},
                  {"json", to_json(results)},
                  {"unchecked", doubt != nullptr ? Json(sentence_of(*doubt, results)) : Json()}});
} catch (const std::exception& error) {
  return as_text({{"error", error.what()}});
}

}  // namespace kerntime
