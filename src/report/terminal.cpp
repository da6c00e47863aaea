#include "report/terminal.hpp"

#include <fmt/format.h>

#include <functional>
#include <map>
#include <set>
#include <span>

#include "analysis/fixes/stakes.hpp"
#include "analysis/rules/rule.hpp"
#include "base/names.hpp"
#include "base/words.hpp"
#include "report/gpu_use_text.hpp"
#include "report/job_text.hpp"
#include "report/page.hpp"
#include "report/sentences/sentences.hpp"
#include "report/shared_rows.hpp"
#include "report/tables_text.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kMostFindings = 30, kMostRows = 20, kMostWaits = 60, kMostNotes = 30, kMostNotesAlike = 4;
constexpr std::size_t kMostMinorNamed = 3, kFewWaits = 5;
constexpr std::size_t kLongestLine = 300, kLongestParagraph = 2000;  // in bytes

// What the probe did while the timed GPU work ran added nothing to the reading.
Time probes_part(const TimerSummary& timer) {
  if (timer.verdict == TimerVerdict::wrong || !timer.reading || !timer.gpu_time) return timer.probe_time;
  return std::min(timer.probe_time, *timer.reading - *timer.gpu_time);
}

std::string changes_in_words(const Trial& trial) {
  std::string waits =
      fmt::format("{} skipped and {} inserted", counted(trial.skipped, "wait"), with_commas(trial.inserted));
  if (trial.remedies == 0) return waits;
  const std::string fixes = fmt::format("{} {}", trial.remedies, trial.remedies == 1 ? "fix" : "fixes");
  return trial.skipped + trial.inserted == 0 ? fixes : fmt::format("{}, {}", fixes, waits);
}

std::string outputs_in_words(const Trial& trial) {
  if (trial.same_output == true) return "The output was the same. On one input, that is evidence and not proof.";
  if (trial.same_output) return fmt::format("The output changed: {}.", clause_of(*trial.difference));
  if (trial.skipped + trial.inserted + trial.remedies == 0)
    return "The reruns took another course than the recorded one, so nothing was tested.";
  return "Plain runs agree on nothing that could be compared, so this says nothing about safety.";
}

// A place in words, for the middle of a sentence.
std::string as_clause(const Place& place) {
  return words_of(place) + (place.name.after.kind == Called::Kind::nothing ? "" : ",");
}

bool has_line(const Place& place) { return place.has_line() && place.stack.front().line != 0; }

bool has_gain(const Finding& finding) { return finding.predicted_gain && !is_minor(finding); }

// What a brief list keeps: wrong timers before right ones, and the user's own waits before a library's.
auto weight_of(const TimerSummary& timer) {
  return std::pair(timer.verdict != TimerVerdict::right, timer.reading.value_or(Time(0)) * timer.count);
}
auto weight_of(const WaitSummary& wait) { return std::pair(wait.verdict != WaitVerdict::implied, wait.blocked); }

std::vector<std::string> counts_by_severity(const Results& results) {
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    const auto count = std::ranges::count(results.findings, severity, &Finding::severity);
    if (count != 0) counts.push_back(counted(static_cast<std::size_t>(count), name_of(severity)));
  }
  return counts;
}

// With no warning to say why.
bool is_mostly_idle(const Results& results) {
  const auto warns = [](const Finding& finding) { return finding.severity != Severity::note; };
  return has_headline(results) && results.steps->account[Cost::kernels] < results.steps->account.programs() / 2 &&
         results.suppressed.empty() && std::ranges::none_of(results.findings, warns);
}

class Terminal {
 public:
  Terminal(const Results& results, bool colour, Length length) : results_(results), length_(length), page_(colour) {
    const auto learn = [&](const Place& place) {
      for (const SourceFrame& frame : place.stack) {
        if (!frame.file.empty()) paths_[file_name(frame.file)].insert(frame.file);
      }
    };
    for (const Finding& finding : results.findings) learn(finding.place);
    for (const TimerSummary& timer : results.timers) learn(timer.start), learn(timer.stop);
    for (const Finding& finding : results.withdrawn) learn(finding.place);
    for (const WaitSummary& wait : results.waits) learn(wait.place);
  }

  std::string write() {
    write_headline(results_, page_);
    write_findings();
    write_minor_findings();
    write_joint_gain();
    write_trial();
    section("Timers", shared_rows(results_.timers), &Terminal::write_timer);
    section("Waits", shared_rows(results_.waits), &Terminal::write_wait);
    write_account(results_, page_);
    write_lines(results_, length_, page_);
    if (length_ == Length::full) write_modules(results_, page_);
    write_kernels(results_, length_, page_);
    write_copies(results_, length_, page_);
    if (length_ == Length::full || results_.processes.size() > 1) write_gpu_use(results_, page_);
    write_collectives(results_, page_);
    write_notes();
    write_verdict();
    return page_.text();
  }

 private:
  // The file's name alone, unless two files share it.
  [[nodiscard]] std::string file_and_line(const SourceFrame& frame) const {
    const std::string_view name = file_name(frame.file);
    return fmt::format("{}:{}", paths_.at(name).size() == 1 ? name : frame.file, frame.line);
  }

  [[nodiscard]] std::string line_of(const Place& place) const {
    const SourceFrame& frame = place.stack[place.key_frame];
    return paths_.size() == 1 ? fmt::format("line {}", frame.line) : file_and_line(frame);
  }

  void write_source(const SourceFrame& frame) {
    if (!frame.text.empty())
      page_.add(fmt::format("{:5} | {}", frame.line, clipped(frame.text, kLongestLine))).end_line();
  }

  void paragraph(std::string text, std::size_t indent, std::size_t hang = 0) {
    page_.paragraph(clipped(std::move(text), kLongestParagraph), indent, hang);
  }

  template <class Holds>
  [[nodiscard]] std::vector<const Finding*> findings_that(Holds holds) const {
    std::vector<const Finding*> found;
    for (const Finding& finding : results_.findings) {
      if (holds(finding)) found.push_back(&finding);
    }
    return found;
  }

  // If there are too many, the milder ones give way first.
  void write_findings() {
    std::vector<const Finding*> shown = findings_that(std::not_fn(is_minor));
    const std::size_t all = shown.size();
    std::ranges::stable_sort(shown, {}, &Finding::severity);
    shown.resize(std::min(shown.size(), kMostFindings));
    std::ranges::sort(shown);
    for (const Finding* finding : shown) write_finding(*finding);
    if (shown.size() < all) write_rest(all, shown.size(), Length::full, page_);
  }

  void write_minor_findings() {
    const std::vector<const Finding*> minor = findings_that(is_minor);
    if (minor.empty()) return;
    std::vector<std::string> parts;
    for (const Finding* finding : std::span(minor).first(std::min(minor.size(), kMostMinorNamed))) {
      const Place& place = finding->place;
      const Time gain = finding->measured_gain ? finding->measured_gain->value
                                               : finding->predicted_gain.value_or(finding->cost.value_or(Time(0)));
      parts.push_back(fmt::format("{} at {}{}", finding->rule->name,
                                  has_line(place) ? file_and_line(place.stack.front()) : words_of(place),
                                  gain >= std::chrono::microseconds(1) ? ", worth " + in_words(gain) : ""));
    }
    if (minor.size() > parts.size())
      parts.push_back(fmt::format("and {} more, which --json lists", with_commas(minor.size() - parts.size())));
    const bool is_any_single = std::ranges::any_of(minor, [](const Finding* finding) {
      return !finding->measured_gain && matters(finding->stake->gain, finding->stake->whole);
    });
    const std::string single = is_any_single ? fmt::format(", or once and under {}", in_words(kLeastSingleGain)) : "";
    paragraph(fmt::format("note: too little to gain, {}{}: {}.", floor_in_words(), single, fmt::join(parts, "; ")), 0,
              2);
    page_.end_line();
  }

  void write_finding(const Finding& finding) {
    constexpr std::array kStyles = {Style::error, Style::warning, Style::note};
    const Place& place = finding.place;
    const Wording words = wording_of(finding);
    page_
        .add(has_line(place) ? file_and_line(place.stack.front()) : clipped(words_of(place), kLongestLine), Style::bold)
        .add(": ");
    page_.add(fmt::format("{}:", name_of(finding.severity)), kStyles.at(static_cast<std::size_t>(finding.severity)));
    page_.add(" " + clipped(words.message, kLongestLine), Style::bold)
        .add(fmt::format(" [{}]", finding.rule->name))
        .end_line();
    if (has_line(place)) write_source(place.stack.front());
    if (has_line(place) && place.stack.size() > 1 && is_exact(place)) write_caller(place);
    std::string detail = words.detail;
    if (has_line(place) && !is_exact(place))
      detail = fmt::format("It is {}; the trace does not give its line. {}", words_of(place), detail);
    if (finding.count > 1 && finding.processes.size() < 2 && !words.gives_count) {
      detail += fmt::format(" This happened {}.", counted(finding.count, "time"));
    }
    if (const std::string who = who_has(finding, results_); !who.empty()) detail += " " + who;
    if (!finding.certain) detail += " This is likely, not certain.";
    paragraph(detail, 2);
    paragraph("fix: " + words.fix + words.effect, 2, 5);
    page_.end_line();
  }

  void write_caller(const Place& place) {
    const SourceFrame& caller = place.stack[std::max<std::size_t>(place.key_frame, 1)];
    if (!caller.is_exact() || file_and_line(caller) == file_and_line(place.stack.front())) return;
    page_.add(fmt::format("  called from {}", file_and_line(caller))).end_line();
    write_source(caller);
  }

  void write_joint_gain() {
    if (findings_that(has_gain).size() < 2 || !results_.predicted_gain) return;
    paragraph(fmt::format("Gains overlap. All the fixes together are predicted to gain {}.",
                          in_words(*results_.predicted_gain)),
              0);
    page_.end_line();
  }

  void write_trial() {
    if (!results_.trial || results_.trial->rounds == 0) return;
    const Trial& trial = *results_.trial;
    page_.add("Trial", Style::bold).end_line();
    for (const Finding& finding : std::span(results_.withdrawn).first(std::min(kMostRows, results_.withdrawn.size()))) {
      paragraph(fmt::format("Keep {}. {}", name_of_call(finding.place), why_withdrawn(finding)), 2, 2);
    }
    if (results_.withdrawn.size() > kMostRows) write_rest(results_.withdrawn.size(), kMostRows, Length::full, page_);
    paragraph(fmt::format("{} with {}, in turn with plain ones. {}", counted(trial.rounds, "run"),
                          changes_in_words(trial), outputs_in_words(trial)),
              2, 2);
    if (trial.before && trial.after && trial.gain) {
      paragraph(fmt::format("From the first GPU work to the last wait: {} before, {} after. Gain: {}.",
                            in_words(*trial.before), in_words(*trial.after), with_interval(*trial.gain)),
                2, 2);
    }
    for (const TimingLine& line : std::span(trial.lines).first(std::min(kMostRows, trial.lines.size()))) {
      page_.add("  before | ").add(clipped(line.before, kLongestLine)).end_line();
      page_.add("  after  | ").add(clipped(line.after, kLongestLine)).end_line();
    }
    write_rest(trial.lines.size(), kMostRows, Length::full, page_);
  }

  [[nodiscard]] std::string name_of_call(const Place& place) const {
    return is_exact(place) ? fmt::format("{} at {}", place.call, line_of(place)) : words_of(place);
  }

  template <class Row>
  void section(const char* title, const std::vector<SharedRow<Row>>& rows,
               void (Terminal::*write_row)(const Row&, const std::string&)) {
    if (rows.empty()) return;
    std::vector<const SharedRow<Row>*> shown(rows.size());
    std::ranges::transform(rows, shown.begin(), [](const SharedRow<Row>& row) { return &row; });
    if (length_ == Length::brief)
      std::ranges::stable_sort(shown, std::greater(), [](const auto* row) { return weight_of(*row->slowest); });
    shown.resize(std::min(shown.size(), length_ == Length::brief ? kFewWaits : kMostWaits));
    std::ranges::sort(shown);
    page_.add(title, Style::bold).add(on_shared_rows(results_)).end_line();
    for (const SharedRow<Row>* row : shown) (this->*write_row)(*row->slowest, whose(results_, row->processes));
    write_rest(rows.size(), shown.size(), length_, page_);
  }

  void write_timer(const TimerSummary& timer, const std::string& owner) {
    const bool has_lines = is_exact(timer.start) && is_exact(timer.stop);
    const std::string from = has_lines ? line_of(timer.start) : as_clause(timer.start);
    const std::string to = has_lines ? line_of(timer.stop) : words_of(timer.stop);
    std::string text = timer.by_events ? "Events" : "Clock";
    text += has_lines && from == to ? " at " + to : fmt::format(" from {} to {}", from, to);
    if (!timer.range.empty()) text += fmt::format(", in \"{}\"", timer.range);
    if (timer.count > 1) text += fmt::format(", median of {}", counted(timer.count, "run"));
    text += timer.reading ? ": read " + reading_in_words(*timer.reading, probes_part(timer), timer.recorder)
                          : ": gave no time";
    if (timer.kernels > 0) text += fmt::format(" around {}", counted(timer.kernels, "launch"));
    if (timer.gpu_time > Time(0)) text += fmt::format(", and the GPU worked for {}", in_words(*timer.gpu_time));
    const std::string explanation = explanation_of(timer);
    text += ". " + (explanation.empty() ? "It is right." : explanation);
    if (timer.predicted && std::ranges::any_of(results_.findings, has_gain))
      text += fmt::format(" With the fixes, it would read about {}.", in_words(*timer.predicted));
    paragraph(owner + text, 2, 2);
  }

  void write_wait(const WaitSummary& wait, const std::string& owner) {
    const std::string name =
        owner + capitalized(is_exact(wait.place) ? name_of_call(wait.place) : as_clause(wait.place));
    paragraph(fmt::format("{} waits for {} ({}{}). {}", name,
                          wait.awaited == Awaited::nothing ? "nothing" : awaited_in_words(wait),
                          wait.count > 1 ? counted(wait.count, "time") + ", " : "", in_words(wait.blocked),
                          explanation_of(wait)),
              2, 2);
  }

  // Each process may have a note that differs from the others' only in a number.
  void write_notes() {
    if (results_.notes.empty()) return;
    const std::size_t most_alike =
        results_.processes.size() > 1 || results_.notes.size() > kMostNotes ? kMostNotesAlike : kMostNotes;
    page_.add("Notes", Style::bold).end_line();
    std::map<std::string_view, std::size_t> by_kind;
    std::size_t shown = 0;
    for (const RunNote& note : results_.notes) {
      if (++by_kind[name_of(note.kind)] > most_alike || shown >= kMostNotes) continue;
      paragraph(sentence_of(note, results_), 2, 2);
      ++shown;
    }
    write_rest(results_.notes.size(), shown, Length::full, page_);
  }

  void write_verdict() {
    const Summary& summary = results_.summary;
    const std::vector<std::string> counts = counts_by_severity(results_);
    page_.add("kerntime: ", Style::bold);
    if (summary.processes == 0) return page_.add("nothing was checked.", Style::warning).end_line();
    if (!counts.empty()) page_.add(fmt::format("{}", fmt::join(counts, ", ")), Style::bold);
    if (!summary.complete) {
      page_.add(counts.empty() ? "" : "; ").add("the check was incomplete (see the notes)", Style::warning);
    } else if (is_mostly_idle(results_)) {
      const Time busy = results_.steps->account[Cost::kernels];
      page_.add(counts.empty() ? "no rule's mistake found" : "")
          .add(fmt::format(", but kernels take only {} of a step", percent(busy, results_.steps->median)),
               Style::warning);
    } else if (counts.empty()) {
      page_.add("no problems found", Style::good);
    }
    if (!results_.suppressed.empty()) page_.add(fmt::format(" ({} suppressed)", results_.suppressed.size()));
    page_.add(fmt::format(". {}{}, {}, {}{}{}.", counted(summary.kernels, "kernel"),
                          summary.kernel_time ? fmt::format(" ({})", in_words(*summary.kernel_time)) : "",
                          counted(summary.copies, "copy"), counted(summary.syncs, "explicit wait"),
                          summary.devices.empty() ? "" : " on ", fmt::join(summary.devices, " and ")));
    page_.end_line();
    const std::optional<Trial>& trial = results_.trial;
    if (trial && trial->same_output != false && trial->gain && trial->before &&
        matters(trial->gain->low, *trial->before)) {
      page_.add("kerntime: ", Style::bold)
          .add(fmt::format("with the fixes that were tried, {} becomes {}.", in_words(*trial->before),
                           in_words(*trial->after)))
          .end_line();
    }
  }

  const Results& results_;
  Length length_;
  Page page_;
  std::map<std::string_view, std::set<std::string_view>> paths_;  // by file name
};

}  // namespace

std::string to_text(const Results& results, bool colour, Length length) {
  return Terminal(results, colour, length).write();
}

std::string findings_in_brief(const Results& results) {
  const Finding& first = results.findings.front();
  const Place& place = first.place;
  return fmt::format("{}, first {} at {}", fmt::join(counts_by_severity(results), ", "), first.rule->name,
                     has_line(place)
                         ? fmt::format("{}:{}", file_name(place.stack.front().file), place.stack.front().line)
                         : words_of(place));
}

}  // namespace kerntime
