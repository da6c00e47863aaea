// Equal outputs are enough for "same". "Differs" needs more: the same inputs, a difference beyond A's own from run to
// run, and no sign that the array is only a step on the way, which each side may lay out as it likes.
#include "experiments/compare_outputs.hpp"

#include <algorithm>
#include <fstream>
#include <set>

namespace kerntime {
namespace {

using measure::Agreement;
using wire::Array;

// What some launches read and wrote in one rerun.
class CapturedRun {
 public:
  CapturedRun(TimedProgram& program, std::vector<KernelCase> cases, ReplaySettings settings)
      : cases_(std::move(cases)) {
    std::vector<KernelCase*> all(cases_.size());
    std::ranges::transform(cases_, all.begin(), [](KernelCase& each) { return &each; });
    settings.captures = true;
    found_ = program.replay(all, settings, folder_);
  }

  [[nodiscard]] const std::vector<KernelCase>& cases() const { return cases_; }
  [[nodiscard]] const wire::Outputs& outputs_of(std::size_t index) const { return found_.outputs[index]; }
  [[nodiscard]] std::span<const Array> arrays_of(std::size_t index) const { return outputs_of(index).arrays(); }

  // Empty if they were not stored.
  [[nodiscard]] std::vector<std::byte> values_of(const Array& array) const {
    if (array.offset == wire::kNotStored) return {};
    std::vector<std::byte> values(array.bytes);
    std::ifstream file(found_.values, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(array.offset));
    return file.read(reinterpret_cast<char*>(values.data()), std::ssize(values)) ? values : std::vector<std::byte>();
  }

  // That launch, then those that read what it wrote, and so on.
  [[nodiscard]] std::vector<std::size_t> chain_from(std::size_t first) const {
    std::vector<std::size_t> chain = {first};
    std::set<std::uint64_t> written;
    for (std::size_t next = 0; next < chain.size(); ++next) {
      for (const Array& array : arrays_of(chain[next])) {
        if (array.is_written) written.insert(array.after);
      }
      const auto reads_them = [&](const Array& array) { return array.input != 0 && written.contains(array.before); };
      for (std::size_t other = 0; other < cases_.size(); ++other) {
        if (std::ranges::any_of(arrays_of(other), reads_them) && std::ranges::count(chain, other) == 0)
          chain.push_back(other);
      }
    }
    return chain;
  }

 private:
  LogFolder folder_;
  std::vector<KernelCase> cases_;
  Replayed found_;
};

struct CapturedLaunch {
  const CapturedRun& run;
  std::size_t index;

  [[nodiscard]] const KernelCase& kernel() const { return run.cases()[index]; }
  [[nodiscard]] std::span<const Array> arrays() const { return run.arrays_of(index); }
  [[nodiscard]] bool writes() const { return std::ranges::any_of(arrays(), &Array::is_written); }

  [[nodiscard]] std::multiset<std::uint64_t> inputs() const {
    std::multiset<std::uint64_t> digests;
    for (const Array& array : arrays()) digests.insert(array.input);
    digests.erase(0);
    return digests;
  }

  // Whether it leaves one number for each block, as the first pass of a reduction does.
  [[nodiscard]] bool has_block_results() const {
    return std::ranges::any_of(arrays(), [&](const Array& array) {
      if (!array.is_written) return false;
      const std::vector<std::byte> values = run.values_of(array);
      const auto end = std::find_if(values.rbegin(), values.rend(), [](std::byte each) { return each != std::byte(); });
      const auto elements = (end.base() - values.begin() + array.element.bytes - 1) / array.element.bytes;
      return static_cast<double>(elements) == kernel().shape.blocks();
    });
  }
};

// One side may have a further argument, such as a tile's size.
bool have_same_inputs(const CapturedLaunch& a, const CapturedLaunch& b) {
  const auto scalars = [](const CapturedLaunch& of) {
    const std::span all = of.run.outputs_of(of.index).scalars();
    return std::multiset(all.begin(), all.end());
  };
  return a.inputs() == b.inputs() &&
         (std::ranges::includes(scalars(a), scalars(b)) || std::ranges::includes(scalars(b), scalars(a)));
}

// Parameters may have changed places, so any array of the same size and type will do, but for one that is only read.
bool may_answer_to(const Array& ours, const Array& theirs) {
  const bool untyped = ours.element == measure::Element() || theirs.element == measure::Element();
  return theirs.is_writable && ours.bytes == theirs.bytes && (untyped || ours.element == theirs.element) &&
         (theirs.is_written || theirs.input == ours.input);
}

class OutputJudge {
 public:
  explicit OutputJudge(std::optional<double> tolerance) : tolerance_(tolerance) {}

  // `repeat`, if given, is another run of A's launch.
  [[nodiscard]] OutputVerdict judge(const CapturedLaunch& a, const CapturedLaunch& b,
                                    const CapturedLaunch* repeat) const {
    for (const CapturedLaunch& side : {a, b}) {
      if (!side.kernel().obstacle.empty()) return {OutputBasis::not_replayed, {}, side.kernel().obstacle};
    }
    if (!a.writes()) return {b.writes() ? OutputBasis::other_arrays : OutputBasis::writes_nothing};
    OutputVerdict verdict = set_against(a, b, repeat);
    if (verdict.same().value_or(false)) return verdict;
    if (!have_same_inputs(a, b)) return {OutputBasis::other_inputs};
    if (verdict.same().value_or(true)) return verdict;
    const bool by_block =
        a.kernel().shape.grid != b.kernel().shape.grid && a.has_block_results() && b.has_block_results();
    return by_block || agree_later(a, b) ? OutputVerdict{OutputBasis::intermediate} : verdict;
  }

 private:
  [[nodiscard]] OutputVerdict set_against(const CapturedLaunch& a, const CapturedLaunch& b,
                                          const CapturedLaunch* repeat) const {
    OutputVerdict all{OutputBasis::compared};
    for (const Array& ours : a.arrays()) {
      if (!ours.is_written) continue;
      OutputVerdict best{OutputBasis::other_arrays};
      for (const Array& theirs : b.arrays()) {
        if (!may_answer_to(ours, theirs) || (!theirs.is_written && b.writes())) continue;  // A's may be scratch space
        const OutputVerdict one = judge_array(a, ours, b.run, theirs, repeat);
        const auto rank = [](const OutputVerdict& of) {
          return std::tuple(of.basis != OutputBasis::compared, of.agreement.kind, of.agreement.largest_error);
        };
        if (best.basis == OutputBasis::other_arrays || rank(one) < rank(best)) best = one;
      }
      best.basis == OutputBasis::compared ? all.agreement.add(best.agreement) : void(all.basis = best.basis);
    }
    if (all.agreement.kind == Agreement::Kind::differs) all.basis = OutputBasis::compared;
    return all;
  }

  [[nodiscard]] OutputVerdict judge_array(const CapturedLaunch& a, const Array& ours, const CapturedRun& b,
                                          const Array& theirs, const CapturedLaunch* repeat) const {
    if (ours.output == theirs.output) return {OutputBasis::compared};
    const std::vector<std::byte> one = a.run.values_of(ours);
    const std::vector<std::byte> other = b.values_of(theirs);
    if (one.empty() || other.empty()) return {OutputBasis::too_large};
    const measure::Element element = ours.element != measure::Element() ? ours.element : theirs.element;
    const auto position = static_cast<std::size_t>(&ours - a.arrays().data());
    std::vector<std::byte> again;
    if (repeat != nullptr && position < repeat->arrays().size() && have_same_inputs(a, *repeat)) {
      again = repeat->run.values_of(repeat->arrays()[position]);
    }
    const measure::Values repeated{again, element};
    return {OutputBasis::compared, measure::judge_output({one, element}, {other, element},
                                                         again.size() == one.size() ? &repeated : nullptr, tolerance_)};
  }

  // As when a kernel was split, or two were fused.
  [[nodiscard]] bool agree_later(const CapturedLaunch& a, const CapturedLaunch& b) const {
    constexpr std::size_t kMostSteps = 8;
    std::vector<std::size_t> ours = a.run.chain_from(a.index);
    std::vector<std::size_t> theirs = b.run.chain_from(b.index);
    ours.resize(std::min(ours.size(), kMostSteps));
    theirs.resize(std::min(theirs.size(), kMostSteps));
    for (const std::size_t one : ours) {
      for (const std::size_t other : theirs) {
        const CapturedLaunch later{a.run, one};
        if ((one == a.index && other == b.index) || !later.writes()) continue;
        if (set_against(later, {b.run, other}, nullptr).same().value_or(false)) return true;
      }
    }
    return false;
  }

  std::optional<double> tolerance_;
};

// One side of each pair, and then its kernels that have no partner.
std::vector<KernelCase> side_of(const CompareResults& results, KernelCase Compared::*side,
                                const std::vector<KernelCase>& others) {
  std::vector<KernelCase> cases;
  cases.reserve(results.results.size() + others.size());
  for (const Compared& each : results.results) cases.push_back(each.*side);
  cases.insert(cases.end(), others.begin(), others.end());
  return cases;
}

}  // namespace

void compare_outputs(TimedProgram& a, TimedProgram& b, const ReplaySettings& settings, CompareResults& results) {
  if (results.results.empty()) return;
  const CapturedRun of_a(a, side_of(results, &Compared::a, results.only_in_a), settings);
  const CapturedRun of_b(b, side_of(results, &Compared::b, results.only_in_b), settings);
  const OutputJudge judge(results.tolerance);
  const auto differs = [](const Compared& each) { return !each.output.same().value_or(true); };
  for (std::size_t i = 0; i < results.results.size(); ++i) {
    results.results[i].output = judge.judge({of_a, i}, {of_b, i}, nullptr);
  }

  // Fresh processes, since A may take a seed from its clock. Each is let go before the next, to spare the disk.
  for (std::size_t repeat = 0; repeat < measure::kRepeatsForVariation && std::ranges::any_of(results.results, differs);
       ++repeat) {
    std::vector<KernelCase> cases;
    for (std::size_t i = 0; i < results.results.size(); ++i) {
      if (differs(results.results[i])) cases.push_back(of_a.cases()[i]);
    }
    const CapturedRun again(a, std::move(cases), settings);
    for (std::size_t i = 0, next = 0; i < results.results.size(); ++i) {
      if (!differs(results.results[i])) continue;
      const CapturedLaunch repeated{again, next++};
      results.results[i].output = judge.judge({of_a, i}, {of_b, i}, &repeated);
    }
  }
}

}  // namespace kerntime
