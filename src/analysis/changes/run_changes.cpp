#include "analysis/changes/run_changes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "analysis/account/breakdown.hpp"
#include "analysis/changes/line_pairing.hpp"
#include "analysis/changes/step_noise.hpp"
#include "analysis/notes.hpp"
#include "base/names.hpp"

namespace kerntime {
namespace {

// An outer loop has at most half the rounds of an inner one, and warm-up moves a count by far less than this.
constexpr double kAlikeWithin = 1.25;

bool has_line_numbers(const ComparedRun& run) {
  return std::ranges::any_of(run.results.lines, [](const LineTime& line) { return line.frame.line != 0; });
}

// Beside a build without line tables, only functions can be paired, and the two builds qualify their names differently.
std::vector<LineTime> lines_for(const ComparedRun& run, bool of_loop, bool by_function) {
  std::vector<StackTime> stacks;
  std::ranges::copy_if(run.results.stacks, std::back_inserter(stacks),
                       [&](const StackTime& stack) { return !of_loop || stack.process == run.results.steps->process; });
  for (StackTime& stack : stacks) {
    if (by_function && !stack.place.stack.empty())
      stack.place.stack = {{.function = base_name(stack.place.stack[0].function)}};
  }
  return lines_of(stacks);
}

// Either the number of steps or the work in each may change. If both do, a step no longer means the same.
bool is_other_level(const ComparedRun& a, const ComparedRun& b) {
  const StepSummary& in_a = a.results.steps.value();
  const StepSummary& in_b = b.results.steps.value();
  const auto ratio = [](std::size_t of, std::size_t to) { return static_cast<double>(of) / static_cast<double>(to); };
  const auto differs = [](double factor) { return factor > kAlikeWithin || factor < 1 / kAlikeWithin; };
  const double rounds = ratio(in_b.count + in_b.set_apart, in_a.count + in_a.set_apart);
  const double length = share_of(in_b.median, in_a.median);
  return differs(rounds) && (differs(ratio(b.loop.pieces, in_b.count) / ratio(a.loop.pieces, in_a.count)) ||
                             (differs(length) && (length > 1) != (rounds > 1)));
}

// The GPU time of one run's loop, by where the other run has the same lines.
struct Overlap {
  Time all{}, in_loop{}, outside_loop{};
};

Overlap overlap_of(const ComparedRun& run, const std::vector<LinePair>& pairs, bool is_a, bool share_kernels) {
  Overlap overlap;
  for (const LinePair& pair : pairs) {
    const auto [own, partner] = is_a ? std::pair(pair.a, pair.b) : std::pair(pair.b, pair.a);
    if (own == nullptr) continue;
    overlap.all += own->gpu_in_steps;
    // Any two programs share a function such as main, so that counts only where no kernel has a name.
    const bool is_telling = own->frame.line != 0 || (own->is_users && run.loop.by_kernel.empty());
    if (!is_telling || partner == nullptr || partner->gpu == Time(0)) continue;
    // With another text and in another file, it was paired only by a neighbour, such as a wait that any program has.
    if (share_kernels || own->frame.text == partner->frame.text ||
        file_name(own->frame.file) == file_name(partner->frame.file))
      (partner->gpu_in_steps > Time(0) ? overlap.in_loop : overlap.outside_loop) += own->gpu_in_steps;
  }
  return overlap;
}

bool has_most_kernels_in(const LoopWork& loop, const LoopWork& other) {
  Time all{};
  Time shared{};
  for (const auto& [name, time] : loop.by_kernel) {
    all += time;
    if (other.by_kernel.contains(name)) shared += time;
  }
  return shared * 2 > all;
}

std::set<std::string_view> files_of(const ComparedRun& run) {
  std::set<std::string_view> files;
  for (const LineTime& line : run.results.lines) {
    if (line.frame.line != 0) files.insert(file_name(line.frame.file));
  }
  return files;
}

// Two loops are alike if most of either is in the other. Kernels' names decide where the lines are unknown, or have
// been rewritten. They do not between programs that share no file, since names such as `step` are common.
bool is_other_code(const ComparedRun& a, const ComparedRun& b, const std::vector<LinePair>& pairs) {
  const bool share_kernels = has_most_kernels_in(a.loop, b.loop) || has_most_kernels_in(b.loop, a.loop);
  const std::array overlaps = {overlap_of(a, pairs, true, share_kernels), overlap_of(b, pairs, false, share_kernels)};
  if (std::ranges::any_of(overlaps, [](const Overlap& each) { return each.outside_loop * 2 > each.all; })) return true;
  if (std::ranges::any_of(overlaps, [](const Overlap& each) { return each.in_loop * 2 > each.all; })) return false;
  const std::set<std::string_view> a_files = files_of(a);
  const std::set<std::string_view> b_files = files_of(b);
  if (!a_files.empty() && !b_files.empty() && std::ranges::find_first_of(a_files, b_files) == a_files.end())
    return true;
  return !share_kernels;
}

// Each recorder adds its own cost to calls and to kernels.
std::set<NoteKind> profilers_of(const ComparedRun& run) {
  std::set<NoteKind> kinds;
  for (const RunNote& note : run.results.notes) {
    if (note.kind == NoteKind::pytorch_trace || note.kind == NoteKind::nsight_trace) kinds.insert(note.kind);
  }
  return kinds;
}

Doubt doubt_of(const ComparedRun& a, const ComparedRun& b, bool by_function) {
  if (!a.results.account || !b.results.account) return Doubt::no_gpu_times;
  const auto has_steps = [](const ComparedRun& run) {
    return run.results.steps && run.results.steps->median > Time(0) && run.loop.pieces != 0;
  };
  if (!has_steps(a) || !has_steps(b)) return Doubt::no_steps;
  const std::vector<LineTime> a_lines = lines_for(a, true, by_function);
  const std::vector<LineTime> b_lines = lines_for(b, true, by_function);
  if (is_other_code(a, b, pair_lines(a_lines, b_lines))) return Doubt::other_code;
  if (is_other_level(a, b)) return Doubt::other_level;
  if (profilers_of(a) != profilers_of(b)) return Doubt::other_recorder;
  const auto working = [](const ComparedRun& run) {
    return std::ranges::count_if(run.results.processes, [](const auto& each) { return each.account.has_value(); });
  };
  return working(a) != working(b) ? Doubt::other_processes : Doubt::none;
}

Time beyond(Time change, double chance) {
  const double size = std::max(std::abs(static_cast<double>(change.count())) - chance, 0.0);
  return Time(std::llround(change > Time(0) ? size : -size));
}

measure::Verdict verdict_by_sign(Time clear) {
  if (clear == Time(0)) return measure::Verdict::unsure;
  return clear > Time(0) ? measure::Verdict::slower : measure::Verdict::faster;
}

// What of a change in the GPU's work, or in the rest, is more than chance. With no noise to go by, nothing is.
class Chance {
 public:
  Chance() = default;
  explicit Chance(const StepNoise& noise) : noise_(noise) {}

  // `by_host` is the share of the work that follows the host's speed.
  [[nodiscard]] Time in_work(Time a, Time b, double by_host) const {
    const double share = std::lerp(kLineBetweenRuns, 1 - 1 / kHostBetweenRuns, by_host);
    return beyond(b - a, std::hypot(share * static_cast<double>(std::max(a, b).count()), noise_.within));
  }

  // A line's time is a mean, and so holds the slow steps.
  [[nodiscard]] Time in_rest(Time a, Time b, bool is_mean) const {
    const double own = (1 - 1 / kHostBetweenRuns) * static_cast<double>(std::max(a, b).count());
    const double uneven = b > a ? noise_.b_uneven : noise_.a_uneven;
    const double by_host = b > a ? noise_.b_by_host : noise_.a_by_host;
    return beyond(b - a, std::max(own, by_host) + noise_.within + (is_mean ? uneven : 0));
  }

 private:
  StepNoise noise_{.within = HUGE_VAL};
};

// Collectives wait for other ranks' hosts. Their lines are not known, so each line is taken to hold them all.
double share_in_collectives(const ComparedRun& run) {
  double most = 0;
  for (const ProcessSummary& process : run.results.processes) {
    if (const auto& use = process.collectives) most = std::max(most, share_of(use->time, use->exposed + use->compute));
  }
  return most;
}

void add_causes(const Account& a, const Account& b, const Chance& chance, RunChanges& changes) {
  const double collectives = std::max(share_in_collectives(changes.a), share_in_collectives(changes.b));
  for (std::size_t i = 0; i < Account::kCosts; ++i) {
    const auto cost = static_cast<Cost>(i);
    const Time clear =
        cost == Cost::kernels ? chance.in_work(a[cost], b[cost], collectives) : chance.in_rest(a[cost], b[cost], false);
    if (a[cost] + b[cost] > Time(0)) changes.causes.push_back({cost, a[cost], b[cost], verdict_by_sign(clear)});
  }
  std::ranges::stable_sort(changes.causes, std::greater(), [](const CauseChange& each) {
    return std::pair(each.verdict != measure::Verdict::unsure, std::chrono::abs(each.change()));
  });
}

// The share of a line's GPU time that follows the host's speed.
double share_by_host(const ComparedRun& run, const LineTime* line) {
  if (line == nullptr || line->gpu_in_steps == Time(0)) return 0;
  Time copying{};
  for (const CopySummary& copies : run.results.copies) {
    const SourceFrame frame = copies.place.innermost();
    const bool is_here = frame.function == line->frame.function &&
                         (line->frame.line == 0 || (frame.line == line->frame.line && frame.file == line->frame.file));
    if (is_here) copying += copies.gpu.value_or(Time(0));
  }
  const double collectives = share_in_collectives(run) * share_of(run.results.steps->total, line->gpu_in_steps);
  return std::min(share_of(copying, line->gpu) + collectives, 1.0);
}

void add_lines(const Chance& chance, bool by_function, RunChanges& changes) {
  const bool by_step = changes.is_by_step();
  const auto part_of = [&](const ComparedRun& run, const LineTime* line) -> std::optional<LineShare> {
    if (line == nullptr) return std::nullopt;
    if (!by_step) return LineShare{line->frame, line->is_users, line->gpu, line->idle};
    const auto steps = static_cast<Time::rep>(run.results.steps->count);
    return LineShare{line->frame, line->is_users, line->gpu_in_steps / steps,
                     (line->in_steps - line->gpu_in_steps) / steps};
  };
  const std::vector<LineTime> a_lines = lines_for(changes.a, by_step, by_function);
  const std::vector<LineTime> b_lines = lines_for(changes.b, by_step, by_function);
  for (const LinePair& pair : pair_lines(a_lines, b_lines)) {
    LineChange line{part_of(changes.a, pair.a), part_of(changes.b, pair.b)};
    const LineShare a = line.a.value_or(LineShare());
    const LineShare b = line.b.value_or(LineShare());
    if (a.gpu + a.idle + b.gpu + b.idle == Time(0)) continue;
    line.gpu = b.gpu - a.gpu;
    line.idle = b.idle - a.idle;
    // A function that only one build names may have been inlined in the other.
    if (by_step && (!by_function || (line.a && line.b))) {
      const double by_host = std::max(share_by_host(changes.a, pair.a), share_by_host(changes.b, pair.b));
      line.beyond_chance = chance.in_work(a.gpu, b.gpu, by_host) + chance.in_rest(a.idle, b.idle, true);
    }
    // Time that only went from idleness to work, or back, is no change of the line's.
    if ((line.beyond_chance > Time(0)) != (line.change() > Time(0))) line.beyond_chance = {};
    line.verdict = verdict_by_sign(line.beyond_chance);
    changes.lines.push_back(std::move(line));
  }
  std::ranges::stable_sort(changes.lines, std::greater(), [](const LineChange& each) {
    return std::pair(std::chrono::abs(each.beyond_chance), std::chrono::abs(each.gpu) + std::chrono::abs(each.idle));
  });
}

}  // namespace

RunChanges changes_between(ComparedRun a, ComparedRun b, double threshold) {
  const bool by_function = has_line_numbers(a) != has_line_numbers(b);
  const Doubt doubt = doubt_of(a, b, by_function);
  RunChanges changes{std::move(a), std::move(b), threshold, doubt};
  if (!changes.has_times()) return changes;
  const auto account_of = [&](const ComparedRun& run) {
    return changes.is_by_step() ? run.results.steps->account : run.results.account.value();
  };
  changes.a_time = account_of(changes.a).total();
  changes.b_time = account_of(changes.b).total();
  changes.total.ratio.value = share_of(changes.b_time, changes.a_time);
  Chance chance;
  if (changes.is_by_step()) {
    const StepJudgement judged = judge_steps(changes.a, changes.b, threshold);
    changes.total.ratio = judged.ratio;
    changes.mean_ratio = judged.mean_ratio;
    if (doubt == Doubt::none) {
      changes.total.verdict = judged.verdict;
      chance = Chance(judged.noise);
      if (judged.mean_disagrees) changes.doubt = Doubt::uneven_steps;
    }
  }
  add_causes(account_of(changes.a), account_of(changes.b), chance, changes);
  add_lines(chance, by_function, changes);
  return changes;
}

const RunNote* cut_short(const ComparedRun& run) {
  const auto found = std::ranges::find_if(run.results.notes, [](const RunNote& note) {
    return note.kind == NoteKind::failed || note.kind == NoteKind::kernel_crashed ||
           (note.kind >= NoteKind::recorder_killed && note.kind != NoteKind::source_changed);
  });
  return found != run.results.notes.end() ? &*found : nullptr;
}

}  // namespace kerntime
