#include "patch/patch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/jobs/merging.hpp"
#include "analysis/rules/evidence.hpp"
#include "base/words.hpp"
#include "patch/checkout.hpp"
#include "patch/diff.hpp"
#include "patch/edited_files.hpp"
#include "patch/edits.hpp"
#include "report/page.hpp"
#include "report/sentences/places.hpp"

namespace kerntime::patch {
namespace {

constexpr const char* kNotLocal = "its fix is no local edit";

struct Mending {
  const Checkout::File* file;
  TextEdits edits;
};

// One overload for each rule that has an edit.
class Mender {
 public:
  Mender(const Results& results, const Finding& finding, Checkout& checkout)
      : results_(results), count_(finding.count), place_(finding.place), checkout_(checkout), frames_(place_.helpers) {
    frames_.insert(frames_.end(), place_.stack.begin(), place_.stack.end());
  }

  Mending operator()(const auto& /*evidence*/) const { throw Declined{kNotLocal}; }

  Mending operator()(const rules::RedundantSync& of) const {
    const auto needs_it = [&](const WaitSummary& wait) {
      return wait.is_explicit && wait.verdict != WaitVerdict::redundant && same_line(wait.place, place_);
    };
    if (std::ranges::any_of(results_.waits, needs_it)) throw Declined{"its line has a wait that must stay"};
    const SourceFrame& frame = place_.stack.front();
    const Checkout::File& file = checkout_.file_of(frame);
    return {&file, of.last_is_needed
                       ? move_wait_after_loop(file.source, frame.line)
                       : remove_wait(file.source, frame.line, line_in(frame, of.cover) != 0 ? &of.cover : nullptr)};
  }

  Mending operator()(const rules::TimerMissesGpuWork& of) const { return wait_before_read(of.fix); }
  Mending operator()(const rules::TimerIncludesEarlierWork& of) const { return wait_before_read(of.fix); }

  Mending operator()(const rules::TimerIncludesStartup& of) const {
    const SourceFrame& frame = place_.stack.front();
    const auto timer = std::ranges::find_if(results_.timers, [&](const TimerSummary& each) {
      return same_line(each.start, place_) && each.stop.has_line() &&
             each.stop.stack[each.stop.key_frame].file == frame.file;
    });
    if (timer == results_.timers.end() || of.compiles) throw Declined{kNotLocal};
    const Checkout::File& file = checkout_.file_of(frame);
    return {&file, load_before_timer(file.source, call_in(place_.helpers.size()),
                                     timer->stop.stack[timer->stop.key_frame].line, of.creates_context)};
  }

  Mending operator()(const rules::EventsMissGpuWork& of) const {
    if (of.fault != rules::EventsMissGpuWork::Fault::read_too_soon) throw Declined{kNotLocal};
    const Checkout::File& file = checkout_.file_of(place_.stack.front());
    return {&file, wait_for_second_event(file.source, place_.stack.front().line)};
  }

  Mending operator()(const rules::MissingSync& of) const {
    if (of.by != rules::MissingSync::By::host) throw Declined{kNotLocal};
    const SourceFrame& frame = place_.stack.front();
    const Checkout::File& file = checkout_.file_of(frame);
    return {&file, wait_before_access(file.source, frame.line, line_in(frame, of.other), of.framework)};
  }

  Mending operator()(const rules::ManagedPageFaults& of) const {
    const bool each_time = 2 * count_ > of.launches;
    if (!each_time && count_ > 1) throw Declined{"most of its launches need no prefetch"};
    const Checkout::File& file = checkout_.file_of(place_.stack.front());
    return {&file, prefetch_before_launch(file.source, place_.stack.front().line, each_time)};
  }

  Mending operator()(const rules::PageableCopy& /*of*/) const {
    const Checkout::File& file = checkout_.file_of(place_.stack.front());
    return {&file, pin_round_loop(file.source, place_.stack.front().line)};
  }

 private:
  static std::uint32_t line_in(const SourceFrame& frame, const CallName& call) {
    return call.file == frame.file ? call.line : 0;
  }

  // A clock's function may have another name in the source, or be in a macro. A helper has its own.
  [[nodiscard]] CallOnLine call_in(std::size_t frame) const {
    const auto has_both_reads = [&](const TimerSummary& timer) {
      return same_line(timer.start, place_) && same_line(timer.stop, place_);
    };
    return {frames_[frame].line, std::string(last_name(frame == 0 ? place_.call : frames_[frame - 1].function)),
            frame == 0 && std::ranges::none_of(results_.timers, has_both_reads)};
  }

  // The wait goes where the timer is written. Where no call shows there, as for a destructor, it goes in the helper.
  [[nodiscard]] Mending wait_before_read(const rules::WaitBeforeRead& fix) const {
    if (fix.by_timeit) throw Declined{kNotLocal};
    for (std::size_t at = place_.helpers.size() + place_.key_frame;; --at) {
      const SourceFrame& frame = frames_[at];
      const Checkout::File& file = checkout_.file_of(frame);
      try {
        return {&file, wait_before_call(file.source, call_in(at), fix.framework)};
      } catch (const Declined& declined) {
        if (at == 0 || !declined.shows_no_call) throw;
      }
    }
  }

  const Results& results_;
  std::size_t count_;
  const Place& place_;
  Checkout& checkout_;
  std::vector<SourceFrame> frames_;  // the place's helpers, and then its stack
};

class PatchWriter {
 public:
  PatchWriter(const Results& results, Checkout& checkout, bool with_diffs)
      : results_(results), checkout_(checkout), with_diffs_(with_diffs) {}

  void add(Finding& finding) {
    std::string outcome = "mended";
    try {
      mend(finding);
      ++patch_.mended;
    } catch (const Declined& declined) {
      outcome = fmt::format("left, since {}", declined.why);
    } catch (const Changed& changed) {
      patch_.changed_file = changed.path;
    }
    list_.add(fmt::format("  {} at {}: {}.", finding.rule->name, short_place(finding.place, 0), outcome)).end_line();
  }

  Patch finish() {
    patch_.text = fmt::format("kerntime's patch mends {} of {}.\n{}", patch_.mended,
                              counted(results_.findings.size(), "finding"), list_.text());
    patch_.text += edited_.diffs();
    return patch_;
  }

 private:
  void mend(Finding& finding) {
    if (!finding.certain) throw Declined{"it is only likely"};
    if (!finding.place.has_line()) throw Declined{"its source line is not known"};
    const auto [file, edits] = std::visit(Mender(results_, finding, checkout_), finding.evidence->of);
    TextEdits& all = edited_.of(*file);
    for (const TextEdit& edit : edits) {
      if (std::ranges::any_of(all, [&](const TextEdit& other) { return clash(edit, other); }))
        throw Declined{"another fix changes the same statement"};
    }
    all.insert(all.end(), edits.begin(), edits.end());
    SourceFix fix{file->path, as_lines(file->source.text(), edits)};
    if (with_diffs_) fix.diff = unified_diff(fix.path, file->source.text(), fix.changes);
    finding.source_fix = std::move(fix);
  }

  const Results& results_;
  Checkout& checkout_;
  bool with_diffs_;
  Patch patch_;
  Page list_{false};
  EditedFiles edited_;
};

}  // namespace
}  // namespace kerntime::patch

kerntime::Patch kerntime::write_patch(Results& results, std::span<const Recording> recordings,
                                      const Repository& repository, bool with_diffs) {
  patch::Checkout checkout(repository, recordings);
  patch::PatchWriter writer(results, checkout, with_diffs);
  for (Finding& finding : results.findings) writer.add(finding);
  return writer.finish();
}
