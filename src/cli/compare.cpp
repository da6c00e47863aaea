#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <deque>
#include <iterator>
#include <sstream>
#include <utility>

#include "analysis/cases/case_choice.hpp"
#include "analysis/cases/case_pairing.hpp"
#include "analysis/cases/case_rates.hpp"
#include "analysis/cases/unpaired_total.hpp"
#include "base/command_line.hpp"
#include "base/names.hpp"
#include "base/pattern.hpp"
#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/progress_bar.hpp"
#include "experiments/compare_runs.hpp"
#include "report/timings_json.hpp"
#include "report/timings_text.hpp"

namespace kerntime {
namespace {

bool is_saved(const std::string& side) {
  std::error_code ignored;
  return strcasecmp(std::filesystem::path(side).extension().c_str(), ".json") == 0 &&
         (!contains(side, " ") || std::filesystem::exists(side, ignored));
}

// Only a command that needs a shell gets one, so that a missing program is named before anything runs.
std::vector<std::string> command_in(const std::string& side) {
  std::istringstream stream(side);
  std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  if (words.empty()) throw Error("a command to compare is empty");
  if (side.find_first_of("'\"\\$&;|<>()*?[{~`#\n") != std::string::npos || contains(words.front(), "=")) {
    return {"/bin/sh", "-c", side};
  }
  find_program(words.front());
  return words;
}

bool names_file(std::string side, const std::filesystem::path& file) {
  std::ranges::replace_if(
      side,
      [](char each) {
        return contains("'\";|&<>()=", {&each, 1});
      },
      ' ');
  std::istringstream stream(side);
  return std::any_of(std::istream_iterator<std::string>(stream), {}, [&](const std::string& word) {
    std::error_code ignored;
    return word == file || weakly_canonical(std::filesystem::absolute(word, ignored), ignored) == file;
  });
}

// The pattern "add" also finds "add_tiled", which is not meant if that is the other side.
void drop_shared(std::vector<KernelCase>& side, const std::vector<KernelCase>& other) {
  const auto is_shared = [&](const KernelCase& each) {
    return std::ranges::count(other, each.signature, &KernelCase::signature) != 0;
  };
  if (!std::ranges::all_of(side, is_shared)) std::erase_if(side, is_shared);
}

struct Side {
  std::string text, pattern;
  std::optional<BenchResults> saved;
  TimedProgram* program = nullptr;
};

class Comparer {
 public:
  explicit Comparer(const CompareOptions& options)
      : options_(options),
        sides_{{{options.sides.front(), options.kernel},
                {options.sides.back(), options.against.empty() ? options.kernel : options.against}}} {
    for (Side& side : sides_) {
      if (is_saved(side.text)) side.saved = read_saved_results(side.text);
      if (side.saved) check_pattern(side.saved->selection.pattern, side.text + "'s kernel_pattern");
      if (!side.saved) command_in(side.text);
    }
    if (is_paired()) return;
    if (options.tolerance >= 0) throw Error("--tolerance needs two commands: saved results hold no outputs");
    if (options.work.is_given()) throw Error("--bytes and --flops need two commands: saved results name no card");
    if (!options.range.empty()) throw Error("--range needs two commands: saved results hold no ranges");
    for (const auto& [option, field] :
         {std::pair("warm", &BenchResults::warm), {"sustained", &BenchResults::sustained}}) {
      if (sides_[0].saved && sides_[1].saved && (*sides_[0].saved).*field != (*sides_[1].saved).*field)
        throw Error(fmt::format("one of the saved results was measured with --{}, and the other was not", option));
    }
  }

  [[nodiscard]] bool runs_a_program() const { return !sides_[0].saved || !sides_[1].saved; }
  [[nodiscard]] bool was_interrupted() const { return std::ranges::any_of(programs_, &TimedProgram::was_interrupted); }

  // Gives the status of a program that failed, or 0.
  int make_first_runs(const ReportWriter& writer) {
    if (runs_a_program()) refuse_rerun_in_job("compare"), input_.emplace();
    const auto announce = [this, &writer](std::string_view warning) {
      if (!std::exchange(has_warned_, true)) writer.remark(warning);
    };
    for (Side& side : sides_) {
      if (side.saved) continue;
      if (ProgressLine::Step analysing; needs_first_run(side)) {
        programs_.emplace_back(command_in(side.text), *input_, announce,
                               [&] { analysing = writer.step("analysing a first run"); });
      }
      side.program = &programs_.back();
      const int status = side.program->status();
      if (status != 0 || side.program->no_gpu()) {
        print_line(side.program->no_gpu().value_or(fmt::format("{} ended with status {}", side.text, status)));
        return status != 0 ? status : kBadInput;
      }
      if (was_interrupted()) return kInterrupted;
    }
    return 0;
  }

  CompareResults compare() {
    CompareResults results{without_secrets(sides_[0].text), without_secrets(sides_[1].text), options_.threshold / 100};
    if (options_.tolerance >= 0) results.tolerance = options_.tolerance;
    std::vector<KernelCase> a = cases_of(sides_[0]);
    std::vector<KernelCase> b = cases_of(sides_[1]);
    if (options_.sides.size() == 1) drop_shared(a, b), drop_shared(b, a);
    for (const auto* side : {&a, &b}) require_one_size(*side, options_.work);
    pair_cases(std::move(a), std::move(b), !options_.against.empty(), results);
    // Two kernels of different names need not be launched equally often, and a range is a total already.
    const TotalRequest total{options_.against.empty() && options_.range.empty(), !options_.fail_on.empty(),
                             options_.kernel};
    if (is_paired()) {
      ProgressBar bar("running A and B in turn");
      compare_in_turns(*sides_[0].program, *sides_[1].program,
                       {.warm = options_.warm,
                        .budget = options_.budget * measure::kSecond,
                        .progress = [&](double share) { bar.show(share); }},
                       total, options_.inquiry, results);
      add_rates(results, options_.work, options_.warm);
    } else {
      judge_unpaired(results);
    }
    const auto is_counted = [](const Side& side) {
      return !side.saved || std::ranges::all_of(side.saved->cases, &KernelCase::launches);
    };
    if (!results.paired && total.is_wanted && std::ranges::all_of(sides_, is_counted)) {
      add_unpaired_total(selection_of(sides_[0]), selection_of(sides_[1]), results);
    }
    for (TimedProgram& program : programs_) {
      for (const Note& note : program.notes()) {
        if (std::ranges::count(results.notes, note.message, &Note::message) == 0) results.notes.push_back(note);
      }
    }
    return results;
  }

 private:
  [[nodiscard]] bool is_paired() const { return !sides_[0].saved && !sides_[1].saved; }

  // B's first run is as good as a rerun of A if it is the same command, or needs an input that A has used up.
  [[nodiscard]] bool needs_first_run(const Side& side) const {
    if (programs_.empty()) return true;
    if (options_.sides.size() == 1) return false;
    const std::optional<RerunObstacle>& obstacle = programs_.front().runner().obstacle();
    if (!obstacle) return true;
    if (side.text == sides_[0].text) return false;
    if (!obstacle->used_up.empty() && names_file(side.text, obstacle->used_up)) {
      throw Error(fmt::format("B was not run, because A has used up an input of theirs: {}", obstacle->why));
    }
    return true;
  }

  [[nodiscard]] static Selection selection_of(const Side& side) {
    Selection selection = side.saved ? side.saved->selection : Selection();
    if (!side.pattern.empty()) selection.left_out = 0;
    return selection;
  }

  std::vector<KernelCase> cases_of(const Side& side) {
    if (side.saved) return side.pattern.empty() ? side.saved->cases : matching(side.saved->cases, side.pattern);
    const Survey& found = side.program->found();
    if (!is_paired()) {  // it is measured as the saved side was
      const BenchResults& saved = (sides_[0].saved ? sides_[0].saved : sides_[1].saved).value();
      const TimingOptions timing{
          side.pattern.empty() ? "." : side.pattern, {}, saved.warm, options_.budget, options_.inquiry};
      return time_kernels(*side.program, {timing, false, saved.sustained}).cases;
    }
    std::vector<KernelCase> cases;
    if (!options_.range.empty()) cases = matching(found.ranges, options_.range, true);
    if (options_.range.empty() || !side.pattern.empty()) {
      const std::vector<KernelCase> kernels =
          side.pattern.empty() ? found.kernels : matching(found.kernels, side.pattern);
      cases.insert(cases.end(), kernels.begin(), kernels.end());
    }
    return cases;
  }

  const CompareOptions& options_;
  std::array<Side, 2> sides_;
  std::optional<InputReplay> input_;
  std::deque<TimedProgram> programs_;
  bool has_warned_ = false;
};

int status_for(const CompareResults& results, const std::string& fail_on) {
  for (const Compared& each : results.results) {
    require_memory_for(each.a);
    require_memory_for(each.b);
  }
  if (fail_on.empty()) return 0;
  const auto fails = [&](const measure::Judgement& each) { return fails_gate(each.verdict, fail_on); };
  if (!results.total && std::ranges::none_of(results.results, [](const Compared& each) { return each.a_time > 0; })) {
    throw Error(kNothingToJudge);
  }
  return (results.total && fails(*results.total)) || std::ranges::any_of(results.results, fails) ? kFailOnMet : 0;
}

// Throws an Error if only one of two sides is a recording.
bool are_recordings(const std::vector<std::string>& sides) {
  const auto recording = std::ranges::find_if(sides, names_recording);
  if (recording == sides.end()) return false;
  const auto other = std::ranges::find_if_not(sides, names_recording);
  if (other == sides.end()) return true;
  if (sides.size() != 2) return false;  // the arguments of a command that lacks its quotes
  if (is_saved(*other)) {
    read_saved_results(*other);  // a missing or damaged file has its own error
    throw Error(fmt::format("{} is a recording, but {} holds saved results: give two of a kind", *recording, *other));
  }
  throw Error(fmt::format("{} is a recording, but {} is not: record a command first, with kerntime run -o FILE.kt",
                          *recording, *other));
}

}  // namespace

bool fails_gate(measure::Verdict verdict, std::string_view fail_on) {
  using enum measure::Verdict;
  return verdict == slower || verdict == differs || (fail_on == "unsure" && verdict == unsure);
}

int compare_command(const CompareOptions& options) {
  if (are_recordings(options.sides)) return compare_recordings(options);
  check_pattern(options.kernel, "--kernel");
  check_pattern(options.against, "--against");
  check_pattern(options.range, "--range");
  if (options.sides.size() != 2 && (options.sides.size() != 1 || options.against.empty())) {
    throw Error("give two commands, each in quotes; or one, with --kernel and --against");
  }
  refuse_to_overwrite(options.outputs.files(), options.sides);
  Comparer comparer(options);
  const ReportWriter writer(options.outputs, comparer.runs_a_program() ? stderr : stdout);

  if (const int status = comparer.make_first_runs(writer); status != 0) return status;
  const CompareResults results = comparer.compare();
  survive_failed_writes();
  writer.write("compare", results);
  return comparer.was_interrupted() ? kInterrupted : status_for(results, options.fail_on);
}

}  // namespace kerntime
