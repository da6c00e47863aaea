#include "analysis/analyse.hpp"

#include <fmt/format.h>

#include <csignal>

#include "analysis/rules/rules.hpp"
#include "analysis/summaries.hpp"

namespace kerntime {
namespace {

template <class Row>
void append(std::vector<Row>& all, std::vector<Row> more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

bool same_mistake(const Finding& a, const Finding& b) {
  const auto same_line = [](const SourceFrame& x, const SourceFrame& y) {
    return x.file == y.file && x.line == y.line;
  };
  return a.rule.name == b.rule.name && a.message == b.message &&
         (a.place.has_line() || a.place.words == b.place.words) &&
         std::ranges::equal(a.place.stack, b.place.stack, same_line);
}

// Several processes of one program make the same mistakes.
void merge(std::vector<Finding>& all, std::vector<Finding> more) {
  const auto known = static_cast<std::ptrdiff_t>(all.size());
  for (Finding& finding : more) {
    const auto same = std::find_if(all.begin(), all.begin() + known,
                                   [&](const Finding& other) { return same_mistake(other, finding); });
    if (same == all.begin() + known) {
      all.push_back(std::move(finding));
      continue;
    }
    same->count += finding.count;
    same->certain &= finding.certain;
    if (finding.cost) same->cost = same->cost.value_or(Time(0)) + *finding.cost;
  }
}

void analyse_process(const Trace& trace, Results& results) {
  const Facts facts(trace);
  const bool order_is_known = facts.order_is_known();
  for (const auto rule : rules::kAll) {
    std::vector<Finding> findings = rule(facts);
    for (Finding& finding : findings) finding.certain &= order_is_known;
    merge(results.findings, std::move(findings));
  }
  append(results.timers, summarize_timers(facts));
  append(results.waits, summarize_waits(facts));
  append(results.kernels, summarize_kernels(facts));
  add_counts_and_notes(facts, results);
}

std::string signal_name(int signal) {
  switch (signal) {
    case SIGINT: return "interrupted (SIGINT)";
    case SIGABRT: return "aborted (SIGABRT)";
    case SIGKILL: return "killed (SIGKILL)";
    case SIGSEGV: return "ended by a segmentation fault (SIGSEGV)";
    case SIGTERM: return "terminated (SIGTERM)";
    default: return fmt::format("ended by signal {}", signal);
  }
}

void note_ending(const Recording& recording, Results& results) {
  const auto gap = [&](const char* kind, std::string message) {
    results.summary.complete = false;
    results.notes.push_back({kind, std::move(message)});
  };
  if (recording.signal != 0) {
    gap("ended-early",
        fmt::format("The program was {}. This report covers what it did until then.", signal_name(recording.signal)));
  } else if (recording.exit_status != 0) {
    gap("failed",
        fmt::format("The program exited with status {}, so it may not have done all its work.", recording.exit_status));
  }
  if (!recording.stopped.empty()) {
    gap("recording-stopped",
        fmt::format("Recording stopped early, and the program went on: {}. Its logs go to TMPDIR.", recording.stopped));
  } else if (!recording.observed) {
    gap("not-observed",
        "kerntime could not get into the program. It cannot enter a statically linked or set-user-ID one.");
  } else if (recording.processes.empty()) {
    gap("no-cuda", "The program made no CUDA call, so there was nothing to check.");
  }
}

// Wrong results cost more than any time. Notes, which are only hints, come last.
bool comes_first(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& finding) {
    const bool priceless = finding.rule.severity == Severity::error && !finding.cost;
    return std::tuple(finding.rule.severity != Severity::note, priceless, finding.cost);
  };
  return rank(a) > rank(b);
}

}  // namespace

Results analyse(std::span<const Recording> recordings) {
  Results results;
  for (const Recording& recording : recordings) {
    if (results.command.empty()) results.command = recording.command;
    if (results.exit_status == 0) results.exit_status = recording.exit_status;
    note_ending(recording, results);
    for (const Trace& trace : recording.processes) analyse_process(trace, results);
  }
  if (results.summary.processes != 0 && results.summary.kernels == 0) {
    results.summary.complete = false;
    results.notes.push_back({"no-kernels", "No kernel was seen to run."});
  }
  std::ranges::stable_sort(results.findings, comes_first);
  std::ranges::stable_sort(results.kernels, std::greater(), &KernelSummary::total);
  return results;
}

}  // namespace kerntime
