#include "replay/output_check.hpp"

#include <algorithm>

namespace kerntime::replay {

namespace {

// Far from any likely result, whether it is read as an integer or as a floating-point number of any width.
constexpr std::uint8_t kPoison = 0x7B;

// As floating-point numbers: huge, hugely negative, zero and NaN. An integer may be an index, so it gets only zero.
std::vector<std::uint8_t> telling_values(measure::Element element) {
  return element.is_real() ? std::vector<std::uint8_t>{kPoison, 0xFB, 0, 0xFF} : std::vector<std::uint8_t>{0};
}

}  // namespace

using wire::StepOutcome;

OutputCheck::OutputCheck(Replay& replay, wire::Tuning& tuning, double tolerance, double deadline)
    : replay_(replay), snapshot_(replay.snapshot()), tolerance_(tolerance) {
  inputs_.push_back(run_original({}));
  require_repeatable(tuning);
  add_poisoned_inputs(tuning, deadline);
  snapshot_.restore();
  if (std::ranges::none_of(inputs_, &Input::written)) {
    throw Declined("this launch changes no byte of memory, so a wrong shape would look right");
  }
  if (!tuning.must_cover && (tuning.far_ends == StepOutcome::untried || tuning.far_ends == StepOutcome::same)) {
    tuning.far_ends = StepOutcome::running;
    tuning.far_ends = add_far_ends(deadline) ? StepOutcome::same : StepOutcome::differs;
    snapshot_.restore();
  }
  tuning.must_cover |= tuning.far_ends != StepOutcome::same;
}

std::optional<Digests> OutputCheck::run(const measure::LaunchShape& shape, const std::vector<Fill>& fills) {
  snapshot_.restore();
  snapshot_.overwrite(fills);
  return replay_.run_once(shape);
}

OutputCheck::Input OutputCheck::run_original(const std::vector<Fill>& fills) {
  snapshot_.restore();
  snapshot_.overwrite(fills);
  const Digests before = snapshot_.digests();
  Input input{.fills = fills, .output = replay_.run_once(replay_.launch().shape()).value()};
  input.changes = differences(before, input.output);
  input.written = std::ranges::any_of(input.changes, [&](std::size_t chunk) {
    return fills.empty() || std::ranges::binary_search(fills, snapshot_.region_of(chunk), {}, &Fill::region);
  });
  if (tolerance_ > 0) input.contents = snapshot_.read(input.changes);
  return input;
}

// Region by region, since each has its own type and its own typical size.
measure::Difference OutputCheck::difference_in(const Chunks& chunks, const Contents& a, const Contents& b) const {
  measure::Difference all;
  for (std::size_t i = 0; i < chunks.size();) {
    const std::size_t region = snapshot_.region_of(chunks[i]);
    std::vector<std::byte> one;
    std::vector<std::byte> other;
    for (; i < chunks.size() && snapshot_.region_of(chunks[i]) == region; ++i) {
      one.insert(one.end(), a[i].begin(), a[i].end());
      other.insert(other.end(), b[i].begin(), b[i].end());
    }
    const measure::Element element = snapshot_.regions()[region].element;
    const measure::Difference part = measure::difference_between({one, element}, {other, element});
    all.largest = std::max(all.largest, part.largest);
    all.share = std::max(all.share, part.share);
  }
  return all;
}

// `output` must be the digests of the memory as it is now.
bool OutputCheck::agrees(const Input& input, const Digests& output, const Chunks& ignored) {
  Chunks differing = differences(input.output, output);
  std::erase_if(differing, [&](std::size_t chunk) { return std::ranges::binary_search(ignored, chunk); });
  if (differing.empty()) return true;
  if (tolerance_ == 0 || !std::ranges::includes(input.changes, differing)) return false;
  Contents expected(differing.size());
  std::ranges::transform(differing, expected.begin(), [&](std::size_t chunk) {
    return input.contents[std::ranges::lower_bound(input.changes, chunk) - input.changes.begin()];
  });
  return difference_in(differing, expected, snapshot_.read(differing)).share <= tolerance_;
}

void OutputCheck::require_repeatable(wire::Tuning& tuning) {
  for (int repeat = 0; repeat < 3; ++repeat) {
    const Digests output = run(replay_.launch().shape(), {}).value();
    tuning.varies |= output != inputs_.front().output;
    if (agrees(inputs_.front(), output)) continue;
    snapshot_.restore();
    throw Declined(tolerance_ == 0 ? "its own output varies from run to run, as with atomics or a race. If that is "
                                     "only rounding, give --tolerance, such as 1e-5"
                                   : "its own output varies from run to run by more than the tolerance");
  }
}

// First each region that the kernel changes or is given to write. Then, together, all that it could reach by a pointer.
std::vector<std::vector<Fill>> OutputCheck::possible_outputs() const {
  std::vector<bool> changed(snapshot_.regions().size());
  for (const std::size_t chunk : inputs_.front().changes) changed[snapshot_.region_of(chunk)] = true;
  std::vector<std::vector<Fill>> outputs;
  std::vector<Fill> others;
  for (std::size_t index = 0; index < changed.size(); ++index) {
    const Region& region = snapshot_.regions()[index];
    const Fill poison = snapshot_.whole(index, kPoison - index % 8);  // or a copy between two would change nothing
    if (changed[index] || region.writable_argument) outputs.push_back({poison});
    if (!changed[index] && !region.argument) others.push_back(poison);
  }
  if (!others.empty()) outputs.push_back(others);
  return outputs;
}

// Overwriting what turns out to be an input, such as a list of indices, may crash the kernel. That costs a process.
void OutputCheck::add_poisoned_inputs(wire::Tuning& tuning, double deadline) {
  const std::vector<std::vector<Fill>> outputs = possible_outputs();
  if (outputs.size() > tuning.poisonings.size()) tuning.must_cover = true;
  for (std::size_t i = 0; i < std::min(outputs.size(), tuning.poisonings.size()); ++i) {
    StepOutcome& outcome = tuning.poisonings[i];
    if (outcome == StepOutcome::untried && measure::now() > deadline) outcome = StepOutcome::skipped;
    if (outcome == StepOutcome::untried || outcome == StepOutcome::same) {
      outcome = StepOutcome::running;
      Input input = run_original(outputs[i]);
      const bool repeats = agrees(input, run(replay_.launch().shape(), outputs[i]).value());
      snapshot_.restore();
      outcome = repeats ? StepOutcome::same : StepOutcome::differs;
      if (repeats && input.written) inputs_.push_back(std::move(input));
    }
    tuning.must_cover |= outcome != StepOutcome::same;
  }
  tuning.poisoned_inputs = static_cast<std::uint32_t>(inputs_.size() - 1);
}

// It counts only if the original shows that it went there: it writes those bytes, or its output changes with them.
bool OutputCheck::add_far_end(const Fill& fill) {
  Input input = run_original({fill});
  input.is_far_end = true;
  const auto is_written = [&](std::byte each) { return each != std::byte{fill.value}; };
  if (std::ranges::none_of(snapshot_.read(fill), is_written) &&
      agrees(inputs_.front(), input.output, snapshot_.chunks_in(fill))) {
    return false;
  }
  inputs_.push_back(std::move(input));
  return true;
}

// Whether the original is seen at the far end of every large array that it is given.
bool OutputCheck::add_far_ends(double deadline) {
  constexpr std::size_t kSmallerBy = 16;                  // a table of constants, say, which every thread reads alike
  constexpr std::size_t kLastBytes = 16, kLastPart = 64;  // the very last may be padding, or a border
  const auto own_bytes = [](const Region& region) { return region.argument ? region.bytes - region.margin : 0; };
  const std::vector<Region>& regions = snapshot_.regions();
  const std::size_t largest = own_bytes(*std::ranges::max_element(regions, {}, own_bytes));
  if (largest < kLastPart * kLastBytes) return false;  // its data lie behind pointers
  const auto reaches_end_of = [&](std::size_t index) {
    const std::size_t end = own_bytes(regions[index]);
    for (const std::size_t bytes : {kLastBytes, std::max(kLastBytes, end / kLastPart / kLastBytes * kLastBytes)}) {
      for (const std::uint8_t value : telling_values(regions[index].element)) {
        if (measure::now() < deadline && add_far_end({index, end - bytes, bytes, value})) return true;
      }
    }
    return false;
  };
  for (std::size_t index = 0; index < regions.size(); ++index) {
    if (own_bytes(regions[index]) >= largest / kSmallerBy && !reaches_end_of(index)) return false;
  }
  return true;
}

OutputCheck::Result OutputCheck::check(const measure::LaunchShape& shape) {
  Result result{StepOutcome::same};
  for (const Input& input : inputs_) {
    if (input.is_far_end && shape.covers(replay_.launch().shape())) continue;
    const std::optional<Digests> output = run(shape, input.fills);
    if (!output) result.outcome = StepOutcome::refused;
    if (output && input.fills.empty()) result.changes = differences(snapshot_.saved(), *output);
    if (output && !agrees(input, *output)) result.outcome = StepOutcome::differs;
    if (result.outcome != StepOutcome::same) break;
  }
  snapshot_.restore();
  return result;
}

std::optional<measure::Difference> OutputCheck::error_of(const measure::LaunchShape& shape) {
  constexpr std::size_t kMostChunks = 4096;  // half a gigabyte
  const Chunks differing = differences(inputs_.front().output, run(shape, {}).value());
  std::optional<measure::Difference> error;
  if (differing.size() <= kMostChunks) {
    const Contents found = snapshot_.read(differing);
    run(replay_.launch().shape(), {});
    error = difference_in(differing, snapshot_.read(differing), found);
  }
  snapshot_.restore();
  return error;
}

}  // namespace kerntime::replay
