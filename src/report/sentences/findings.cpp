#include "report/sentences/findings.hpp"

#include <fmt/format.h>

#include "analysis/fixes/stakes.hpp"
#include "base/words.hpp"

namespace kerntime {
namespace {

// A cost is the GPU's idle time at the finding's own calls, and a fix can reach further.
std::string why_gain_exceeds_cost(const Finding& finding) {
  const auto* hidden = std::get_if<rules::HiddenSync>(&finding.evidence->of);
  using Cause = rules::HiddenSync::Cause;
  const bool saves_calls =
      hidden != nullptr && (hidden->cause == Cause::allocation || hidden->cause == Cause::framework_memory ||
                            hidden->cause == Cause::unload);
  const char* why = !finding.edit.graphed.empty() ? "the kernels of a graph also follow each other more closely"
                    : saves_calls                 ? "the host also saves the time of the calls themselves"
                                                  : "the host then runs ahead, and later work can overlap too";
  return fmt::format(" The fix gains more than the idle time that this costs, since {}.", why);
}

std::string stake_in_words(const Stake& stake) {
  return fmt::format("{} of {}", percent(stake.gain, stake.whole),
                     stake.of_timer ? "a timer that holds it" : "the run, set-up apart");
}

// A gain too small to matter is too small to predict, and is no reason to give for a fix.
std::string prediction_for(const Finding& finding) {
  if (!finding.predicted_gain || is_minor(finding) || finding.stake->with_others ||
      *finding.predicted_gain < kLeastGain)
    return "";
  const bool is_whole = finding.stake->gain * 10 >= *finding.predicted_gain * 9;
  return fmt::format(" Predicted gain: {}.{}", in_words(*finding.predicted_gain),
                     is_whole && matters(finding.stake->gain, finding.stake->whole)
                         ? fmt::format(" That is {}.", stake_in_words(*finding.stake))
                         : "");
}

}  // namespace

const char* name_of(Severity severity) {
  constexpr std::array kNames = {"error", "warning", "note"};
  return kNames.at(static_cast<std::size_t>(severity));
}

std::string with_interval(const Estimate& estimate) {
  return fmt::format("{} (95% interval: {} to {})", in_words(estimate.value), in_words(estimate.low),
                     in_words(estimate.high));
}

std::string floor_in_words() { return fmt::format("under {}% or {}", kLeastPercent, in_words(kLeastGain)); }

std::string trial_remark_on(const Finding& finding) {
  if (finding.is_untried) {
    return fmt::format(" This fix could not be tried from outside the program, so {}.",
                       finding.predicted_gain ? "its gain is only predicted" : "its gain is not known");
  }
  if (finding.edit.remedy.kind != Remedy::Kind::tf32 || !finding.measured_gain) return "";
  if (!finding.largest_change) return " The output has no numbers that would show what TF32 changes.";
  return fmt::format(" The output then changed by up to {:.2g}%. Whether that will do is your choice.",
                     *finding.largest_change * 100);
}

std::string why_withdrawn(const Finding& finding) {
  const Difference& because = *finding.withdrawn_because;
  if (finding.edit.remedy.kind == Remedy::Kind::none)
    return fmt::format("It looked redundant, but without it {}.", clause_of(because));
  return fmt::format("The fix for {} was tried, and {}{}.", finding.rule->name, clause_of(because),
                     because.kind == Difference::Kind::no_gain && finding.measured_gain
                         ? ": it gained " + with_interval(*finding.measured_gain)
                         : "");
}

Wording wording_of(const Finding& finding) {
  Wording text =
      std::visit([&](const auto& evidence) { return rules::wording(evidence, finding); }, finding.evidence->of);
  if (finding.cost && finding.predicted_gain > finding.cost) text.detail += why_gain_exceeds_cost(finding);
  if (is_minor(finding)) {
    text.detail += fmt::format(" This is only a note: the fix would gain {}.", floor_in_words());
  } else if (finding.stake && finding.stake->with_others) {
    text.detail += fmt::format(
        " By itself the fix gains little, since the program then waits elsewhere. With the other fixes it adds {}, "
        "which is {}.",
        in_words(finding.stake->gain), stake_in_words(*finding.stake));
  }
  if (finding.would_read) {
    text.effect = fmt::format(" It would then read {} {}.", text.reads_at_most ? "at most" : "about",
                              in_words(*finding.would_read));
  }
  text.effect += prediction_for(finding);
  if (finding.measured_gain) text.effect += fmt::format(" Measured gain: {}.", with_interval(*finding.measured_gain));
  text.effect += trial_remark_on(finding);
  return text;
}

}  // namespace kerntime
