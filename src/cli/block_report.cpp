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

// With any gap but these, the lack of a wait or a finding shows nothing. They hold for every block, or leave nothing of
// the user's unchecked.
const RunNote* reason_to_doubt(const Results& results) {
  constexpr std::array kHarmless = {NoteKind::no_kernels,      NoteKind::migrations_absent, NoteKind::installed_program,
                                    NoteKind::window,          NoteKind::whole_graphs,      NoteKind::shared_pointer,
                                    NoteKind::unguarded_memory};
  if (const RunNote* part = unchecked_part(results)) return part;
  const auto found = std::ranges::find_if(results.notes, [&](const RunNote& note) {
    return note.kind >= NoteKind::no_cuda && std::ranges::count(kHarmless, note.kind) == 0;
  });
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
