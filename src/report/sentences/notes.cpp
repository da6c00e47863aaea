#include "analysis/notes.hpp"

#include <fmt/format.h>

#include <csignal>

#include "analysis/rules/rule.hpp"
#include "base/cuda_errors.hpp"
#include "base/words.hpp"
#include "report/sentences/sentences.hpp"

namespace kerntime {
namespace {

// In `text`, {0} is the note's first name or its call, {1} the part that has to be worked out, and {2} the rules that
// go unchecked.
struct NoteText {
  NoteKind kind;
  const char* name;
  const char* text;
  Sights lacks;
};

constexpr auto kNoteTexts = std::to_array<NoteText>({
    {NoteKind::ended_in_call, "ended-in-call", "The program ended inside {0}."},
    {NoteKind::ended_in_launch, "ended-in-call", "The program ended inside the launch of {0}."},
    {NoteKind::no_line_tables, "no-line-tables",
     "{0} has no line tables for its host code, so calls are named in words. To get lines, compile with -g (nvcc -g), "
     "not -G or -lineinfo, which are for device code."},
    {NoteKind::no_call_chains, "no-stacks",
     "The trace has no call chains, so all the calls to one function in one NVTX range count as one place. Record with "
     "nsys profile --cudabacktrace=all:0."},
    {NoteKind::untimed_graph_kernels, "untimed-graph-kernels",
     "Graphs were recorded whole, to keep their speed, so their kernels are listed without times. For those, give "
     "--graph-nodes, or use kerntime bench."},
    {NoteKind::unjudged_waits, "unjudged-waits", "{1} could not be judged. The list of waits says why."},
    {NoteKind::unwatched_memory, "unwatched-memory",
     "The program has pinned or managed memory. Run with --watch-memory to catch host accesses that come too early, "
     "and to judge the waits that may protect it."},
    {NoteKind::unwatched_for_waits, "unwatched-kernels", "Watching kernels might have settled some waits, but {0}."},
    {NoteKind::ordered_by_chance, "ordered-by-chance",
     "The work {0} uses memory that the default stream used, and nothing orders the two. It came {1} after that had "
     "ended, so it is safe only while the GPU keeps that far ahead."},
    {NoteKind::sampling_refused, "no-samples",
     "The system does not permit samples of the host's stacks ({0}), so host work counts on the line of the next CUDA "
     "call. They need kernel.perf_event_paranoid at 2 or less, kernel.yama.ptrace_scope at 1 or less, and in Docker "
     "--cap-add PERFMON."},
    {NoteKind::unused_mine, "unused-mine", "--mine {0} matches no code that was seen to run."},
    {NoteKind::trace_mended, "trace-damaged", "{0} has broken records: {1}."},
    {NoteKind::repeated_ranks, "repeated-ranks",
     "There is more than one file for {1}, as from a restart or from several jobs. This report adds them up. To see "
     "one job, name only its files."},
    {NoteKind::file_passed_over, "file-passed-over", "{0}."},
    {NoteKind::recovered, "recovered", "The run of {0} is now in {1}."},
    {NoteKind::recovered_in_part, "recovered",
     "The run of {0} is now in {1}. It is still going on, so its logs were kept: recover it again once it has ended."},
    {NoteKind::unused_suppression, "unused-suppression", "{0} suppresses nothing in this run."},
    {NoteKind::no_trial_of_several, "no-trial",
     "No fix was tested: several processes use CUDA, and their reruns could not be matched."},
    {NoteKind::no_trial_of_part, "no-trial", "No fix was tested: the first run was not recorded to its end."},
    {NoteKind::no_fix_to_try, "no-trial",
     "No fix was tested: no finding has one that can be made from outside the program."},
    {NoteKind::no_rerun, "no-trial", "No fix was tested: {0}."},
    {NoteKind::no_cuda, "no-cuda", "The program made no CUDA call, so there was nothing to check."},
    {NoteKind::no_cuda_in_file, "no-cuda", "{0} holds no CUDA call or GPU work, so there was nothing to check."},
    {NoteKind::no_kernels, "no-kernels", "No kernel was seen to run."},
    {NoteKind::failed, "failed", "The program exited with status {1}, so it may not have done all its work."},
    {NoteKind::kernel_crashed, "kernel-crashed",
     "{1}. Nothing ran on the GPU after that. compute-sanitizer will find the cause."},
    {NoteKind::gpu_records_absent,
     "no-gpu-times",
     "GPU work could not be recorded: {0}. GPU times are unknown, and {2} were not checked.",
     {Sight::gpu_times}},
    {NoteKind::gpu_records_yielded,
     "no-gpu-times",
     "The program's own profiler took CUPTI {1} into the run, and kerntime stepped aside. From then on GPU times are "
     "unknown, and {2} were not checked.",
     {Sight::gpu_times}},
    {NoteKind::gpu_records_dropped,
     "lost-gpu-records",
     "CUPTI dropped some GPU records, so {2} were not checked.",
     {Sight::all_gpu_work}},
    {NoteKind::launches_from_gpu,
     "unrecorded-work",
     "Some kernels can launch kernels or graphs of their own, which leave no record. GPU times leave that work out, "
     "and {2} were not checked. kerntime bench times a kernel with its children.",
     {Sight::all_gpu_work}},
    {NoteKind::migrations_absent, "no-page-faults",
     "CUPTI did not report some or all page faults ({0}). Those count as the kernels' own time, so managed-page-faults "
     "may miss them."},
    {NoteKind::kernels_without_time, "lost-gpu-records",
     "There is no GPU time for {1}: the program ended before the work did, or before it was recorded."},
    {NoteKind::launches_without_kernel,
     "lost-gpu-records",
     "The trace has no kernel for {1}. Costs, predictions, {2} need them all, and stop at the first.",
     {Sight::all_gpu_work}},
    {NoteKind::unwrapped_entry, "unknown-entry-point",
     "The program has a version of {0} that kerntime does not know. Any calls to it were not seen."},
    {NoteKind::missed_entry, "unknown-entry-point", "The program called {0} by a route that kerntime cannot see."},
    {NoteKind::external_order,
     "unknown-order",
     "kerntime cannot follow the order that {0} makes, so {2} were not checked.",
     {Sight::whole_order}},
    {NoteKind::launch_blocking, "launch-blocking",
     "CUDA_LAUNCH_BLOCKING=1 makes every launch wait, which hides wrong timers. Run without it."},
    {NoteKind::module_changed, "program-changed",
     "{0} changed on disk during the run, so its functions and lines are unknown."},
    {NoteKind::unknown_python, "interpreter",
     "kerntime cannot read the frames of Python {0}, so it sees neither the script's lines nor its clock reads. It "
     "knows the usual builds of CPython 3.10 to 3.15."},
    {NoteKind::interpreter, "interpreter",
     "{0} is an interpreter. kerntime sees neither its script's lines nor its clock reads, so only the kernels and "
     "waits are listed."},
    {NoteKind::cycle_counter, "cycle-counter",
     "{0} reads the processor's cycle counter (rdtsc, or cntvct on Arm), which kerntime cannot see. Timers that use it "
     "were not checked, and the waits that may serve them were kept. Time with std::chrono::steady_clock to have them "
     "checked."},
    {NoteKind::no_script_lines, "no-script-lines",
     "All the Python code that used the GPU is installed, or came from -c, so there is no line of yours to name and "
     "only the kernels and waits are listed. --mine PACKAGE makes a package count as yours."},
    {NoteKind::installed_program, "installed-program",
     "All the Python code that used the GPU is installed, so every package but the frameworks counts as yours. Their "
     "clock timers were not checked. For those, or to choose the package, run with --mine PACKAGE."},
    {NoteKind::mine_afterwards, "mine-afterwards",
     "The run was recorded without this --mine, so it has neither the clock reads of that code nor the text of its "
     "lines. "
     "To check its timers, give the option to kerntime run."},
    {NoteKind::no_source, "no-script-lines", "The source of {0} could not be read, so its timers were not checked."},
    {NoteKind::unpaired_reads, "unpaired-reads",
     "Some clock reads round GPU work, the first of them {0}, could not be paired into timers, and were not checked."},
    {NoteKind::unpaired_reads_without_source, "unpaired-reads",
     "Some clock reads round GPU work, the first of them {0}, could not be paired into timers without their source, "
     "and were not checked. Compile with -g, and leave the source files where they were compiled."},
    {NoteKind::unguarded_memory, "unguarded-memory",
     "Some pinned memory could not be watched in full, so no wait is judged while it exists. Registered memory must be "
     "whole pages, writable, and not on the stack."},
    {NoteKind::shared_pointer, "shared-pointer",
     "The launch {0} may share memory with work on another stream, and nothing orders the two. Whether they race "
     "was not checked. Run with --watch-memory, which sees the bytes that they touch."},
    {NoteKind::unwatched_kernels, "unwatched-kernels",
     "{1} that nothing orders against other streams could not be watched, and may race unseen: {0}."},
    {NoteKind::signalling_kernels, "signalling-kernels",
     "The work {0} shares bytes with unordered work on another stream. They have fences, atomics or volatile accesses, "
     "by which they may order themselves, so whether they race was not checked."},
    {NoteKind::window, "window",
     "This is only a part of the run. Findings hold for that part and are at most likely, and races were not checked."},
    {NoteKind::window_empty, "window", "The program gave the GPU no work in this part of the run."},
    {NoteKind::window_never_opened, "window",
     "The window never opened: the program gave no such signal, or gave it before --delay was over."},
    {NoteKind::pytorch_trace,
     "unsupported-rules",
     "A PyTorch trace shows no host access to memory, no launch's result, no kernel's code and not which events were "
     "read. So {2} were "
     "not checked, and no finding is certain. Its host times include the profiler's own cost.",
     {Sight::addresses, Sight::call_results, Sight::event_reads, Sight::device_code}},
    {NoteKind::nsight_trace,
     "unsupported-rules",
     "An Nsight Systems trace shows no clock reads, no host access to memory, no kernel's code and not which events "
     "were read. So {2} "
     "were not checked, and no finding is certain. To check them all, use kerntime run --watch-memory.",
     {Sight::clock_reads, Sight::addresses, Sight::event_reads, Sight::device_code}},
    {NoteKind::no_python_stacks,
     "no-stacks",
     "The trace has no Python stacks, so places are named by operator, and {2} were not checked. Record with "
     "torch.profiler.profile(with_stack=True).",
     {Sight::clock_reads}},
    {NoteKind::unnamed_waits, "unknown-order",
     "The trace does not say which stream or event some waits were for, so they were not judged. Record with "
     "experimental_config=torch.profiler._ExperimentalConfig(enable_cuda_sync_events=True)."},
    {NoteKind::whole_graphs, "whole-graphs",
     "Graphs were recorded whole, so their kernels are not counted or listed. Record with nsys profile "
     "--cuda-graph-trace=node."},
    {NoteKind::merged_trace, "not-judged",
     "The trace merges several processes, and does not say whose each kernel is. So only its kernels are listed. Give "
     "each rank's own file instead."},
    {NoteKind::partial_tables, "not-judged",
     "With parts of its tables lost, the trace's calls cannot be matched to their work. So only its kernels are "
     "listed."},
    {NoteKind::trace_damaged, "trace-damaged", "{0} has broken records: {1}."},
    {NoteKind::missing_ranks, "missing-ranks",
     "There is nothing from {1}. A rank is missing if it was not recorded, made no CUDA call, or was killed before its "
     "file was written."},
    {NoteKind::other_hosts, "other-hosts", "{1}"},
    {NoteKind::recorder_killed, "ended-early",
     "kerntime was killed during the run, so how the program ended is unknown."},
    {NoteKind::signalled, "ended-early", "The program was {1}. This report covers what it did until then."},
    {NoteKind::recording_stopped, "recording-stopped",
     "Recording stopped early, and the program went on: {0}. Its logs go to TMPDIR."},
    {NoteKind::not_observed, "not-observed",
     "kerntime could not get into the program. It cannot enter a statically linked or set-user-ID one."},
    {NoteKind::trace_cut_short, "trace-cut-short",
     "{0} is cut short. This report covers what is there, and skipped {1}."},
    {NoteKind::unseen_process, "unseen-process",
     "kerntime could not get into {1}, so any GPU work there went unchecked. It cannot enter a statically linked or "
     "set-user-ID program, or follow one into what it starts with a new environment. Run kerntime on the CUDA program "
     "itself."},
    {NoteKind::background_process, "background-process",
     "The program ended and left {1} running, so any later GPU work there went unchecked. Make it wait for what it "
     "starts, as a shell's wait does."},
    {NoteKind::source_changed, "source-changed",
     "{1} changed during the run, so its lines are not quoted and its timers may have gone unchecked. Run it again."},
    {NoteKind::child_of_block, "unseen-process",
     "The block started {1}, which used the GPU. A block covers only its own process, so that work went unchecked."},
    {NoteKind::damaged_log, "damaged-log",
     "kerntime's log was overwritten in {1}, so that process went unchecked. It may have a stray pointer."},
});
static_assert(kNoteTexts.size() == static_cast<std::size_t>(NoteKind::damaged_log) + 1, "a note has no text");

const NoteText& text_of(NoteKind kind) { return *std::ranges::find(kNoteTexts, kind, &NoteText::kind); }

std::string rules_that_need(Sights lacks) {
  std::vector<std::string_view> names;
  for (const Rule* rule : all_rules()) {
    if (rule->needs.overlaps(lacks)) names.push_back(rule->name);
  }
  if (names.size() < 2) return names.empty() ? "" : std::string(names.front());
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string signal_in_words(std::int64_t signal) {
  switch (signal) {
    case SIGINT: return "interrupted (SIGINT)";
    case SIGABRT: return "aborted (SIGABRT)";
    case SIGKILL: return "killed (SIGKILL)";
    case SIGSEGV: return "ended by a segmentation fault (SIGSEGV)";
    case SIGTERM: return "terminated (SIGTERM)";
    default: return fmt::format("ended by signal {}", signal);
  }
}

// "a, b, c and 2 more"
std::string first_few(std::vector<std::string> names) {
  constexpr std::size_t kMostNamed = 3;
  std::ranges::replace(names, std::string(), std::string("a program"));
  const std::size_t named = std::min(names.size(), kMostNamed);
  return fmt::format("{}{}", fmt::join(std::span(names).first(named), ", "),
                     named == names.size() ? "" : fmt::format(" and {} more", with_commas(names.size() - named)));
}

std::string worked_out_part(const RunNote& note, const Results& results) {
  const auto [number, second] = note.numbers;
  switch (note.kind) {
    case NoteKind::unjudged_waits: return counted(number, "wait");
    case NoteKind::kernels_without_time: return counted(number, "kernel");
    case NoteKind::unwatched_kernels:
    case NoteKind::launches_without_kernel: return counted(number, "launch");
    case NoteKind::trace_mended:
    case NoteKind::trace_damaged: return fmt::format("{} mended, {} skipped", with_commas(number), with_commas(second));
    case NoteKind::trace_cut_short:
      return second != 0 ? "the rest of " + counted(second, "table") : counted(number, "record");
    case NoteKind::recovered:
    case NoteKind::recovered_in_part: return note.names.back();
    case NoteKind::failed: return std::to_string(number);
    case NoteKind::signalled: return signal_in_words(number);
    case NoteKind::ordered_by_chance:
    case NoteKind::gpu_records_yielded: return in_words(Time(number));
    case NoteKind::kernel_crashed:
      return fmt::format("{} reported that {}", capitalized(note.call),
                         describe_cuda_error(static_cast<Result>(number)));
    case NoteKind::repeated_ranks: return ranks_in_words(note.ranks);
    case NoteKind::missing_ranks: return missing_ranks_in_words(results.job);
    case NoteKind::other_hosts: return other_hosts_warning(note.names.front());
    default: return first_few(note.names);
  }
}

}  // namespace

const char* name_of(NoteKind kind) { return text_of(kind).name; }

std::string sentence_of(const RunNote& note, const Results& results) {
  const NoteText& words = text_of(note.kind);
  const bool on_ranks = !note.ranks.empty() && note.kind != NoteKind::repeated_ranks;
  return (on_ranks ? fmt::format("On {}: ", ranks_in_words(note.ranks)) : "") +
         fmt::format(fmt::runtime(words.text), note.names.empty() ? words_of(note.call) : note.names.front(),
                     worked_out_part(note, results), rules_that_need(words.lacks));
}

}  // namespace kerntime
