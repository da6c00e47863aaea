#include "library/output_comparison.hpp"

#include <algorithm>
#include <deque>

#include "library/measurement.hpp"

namespace kerntime::library {
namespace {

measure::Element element_in(const Output& output) {
  using Kind = measure::Element::Kind;
  constexpr std::array kKinds = {Kind::with_sign, Kind::without_sign, Kind::floating, Kind::bfloat};
  return {kKinds.at(static_cast<std::size_t>(output.kind)), static_cast<std::uint8_t>(output.element_bytes)};
}

bool has_known_size(const Output& output) {
  const std::size_t bytes = output.element_bytes;
  if (output.kind == Output::Kind::bfloat) return bytes == 2;
  return bytes == 2 || bytes == 4 || bytes == 8 || (bytes == 1 && output.kind != Output::Kind::floating);
}

}  // namespace

void download(void* to, const void* from, std::size_t bytes) {
  require_context();
  CU(cuCtxSynchronize);
  CU(cuMemcpyDtoH, to, reinterpret_cast<CUdeviceptr>(from), bytes);
}

void upload(void* to, const void* from, std::size_t bytes) {
  require_context();
  CU(cuCtxSynchronize);
  CU(cuMemcpyHtoD, reinterpret_cast<CUdeviceptr>(to), from, bytes);
  CU(cuCtxSynchronize);  // it may return with the last bytes still on their way
}

OutputComparison::OutputComparison(const Options& options) : options_(options) {
  for (const Output& output : options.outputs) {
    if (output.of_a == nullptr || output.of_b == nullptr || output.count == 0 || !has_known_size(output)) {
      throw Error("each of Options::outputs needs an address, a count, and elements of 1, 2, 4 or 8 bytes");
    }
  }
  first_ = read(&Output::of_a);
}

OutputComparison::Contents OutputComparison::read(Side side) const {
  Contents contents;
  for (const Output& output : options_.outputs) {
    std::vector<std::byte>& bytes = contents.emplace_back(output.count * output.element_bytes);
    download(bytes.data(), output.*side, bytes.size());
  }
  return contents;
}

void OutputComparison::write(Side side, const Contents& contents) const {
  for (std::size_t i = 0; i < contents.size(); ++i) {
    upload(options_.outputs[i].*side, contents[i].data(), contents[i].size());
  }
}

OutputComparison::Contents OutputComparison::run(const std::function<void()>& work, Side side,
                                                 const Contents& start) const {
  write(side, start);
  if (options_.set_up) options_.set_up();
  CU(cuCtxSynchronize);
  work();
  return read(side);
}

measure::Agreement OutputComparison::judge_from(const std::function<void()>& a, const std::function<void()>& b,
                                                const Contents& start) const {
  const Contents of_b = run(b, &Output::of_b, start);
  const Contents of_a = run(a, &Output::of_a, start);
  std::deque<Contents> repeats;
  measure::Agreement all;
  for (std::size_t i = 0; i < start.size(); ++i) {
    const measure::Element element = element_in(options_.outputs[i]);
    measure::Agreement one = measure::judge_output({of_a[i], element}, {of_b[i], element}, nullptr, options_.tolerance);
    for (std::size_t n = 0; n < measure::kRepeatsForVariation && one.kind == measure::Agreement::Kind::differs; ++n) {
      if (n == repeats.size()) repeats.push_back(run(a, &Output::of_a, start));
      const measure::Values again{repeats[n][i], element};
      one = measure::judge_output({of_a[i], element}, {of_b[i], element}, &again, options_.tolerance);
    }
    all.add(one);
  }
  return all;
}

// The run on zeros shows skipped work where the outputs held the right values from the start.
measure::Agreement OutputComparison::judge(const std::function<void()>& a, const std::function<void()>& b) const {
  const Contents latest_of_a = read(&Output::of_a);
  const Contents latest_of_b = read(&Output::of_b);
  measure::Agreement all = judge_from(a, b, first_);
  Contents zeros = first_;
  for (std::vector<std::byte>& bytes : zeros) std::ranges::fill(bytes, std::byte());
  if (zeros != first_) all.add(judge_from(a, b, zeros));
  write(&Output::of_a, latest_of_a);
  write(&Output::of_b, latest_of_b);
  return all;
}

}  // namespace kerntime::library
