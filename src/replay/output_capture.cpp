#include "replay/output_capture.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "wire/environment.hpp"

namespace kerntime::replay {
namespace {

using Bytes = std::vector<std::byte>;

std::uint64_t hash_of(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

// Whether a run on zeros wrote what the real one did, and nothing else.
bool writes_the_same(const Bytes& real, const Bytes& on_zeros, const Bytes& before, std::size_t width) {
  constexpr std::array<std::byte, 8> kZeros{};
  for (std::size_t at = 0; at + width <= real.size(); at += width) {
    const auto equal = [&](const std::byte* a, const std::byte* b) { return std::memcmp(a, b, width) == 0; };
    const bool left_alone = equal(&on_zeros[at], kZeros.data()) && equal(&real[at], &before[at]);
    if (!left_alone && !equal(&on_zeros[at], &real[at])) return false;
  }
  return true;
}

class Capture {
 public:
  Capture(Replay& replay, wire::ReplayPlan& plan)
      : replay_(replay), snapshot_(replay.snapshot()), plan_(plan), again_(run({})), after_(run({})) {}

  // The arguments in their order, and whatever else it writes. Outputs come first, in case there is no room for all.
  [[nodiscard]] std::vector<std::size_t> regions() const {
    std::vector<std::size_t> found;
    const std::vector<Region>& all = snapshot_.regions();
    const auto add = [&](std::size_t region) {
      if (std::ranges::count(found, region) == 0) found.push_back(region);
    };
    for (const ArgumentWord& word : replay_.launch().words()) {
      const auto region = std::ranges::lower_bound(all, word.value, {}, &Region::address);
      if (region != all.end() && region->address == word.value) add(static_cast<std::size_t>(region - all.begin()));
    }
    for (std::size_t region = 0; region < all.size(); ++region) {
      if (is_changed(region)) add(region);
    }
    std::ranges::stable_partition(found, [&](std::size_t region) { return is_changed(region); });
    return found;
  }

  wire::Array describe(std::size_t index) {
    const Region& region = snapshot_.regions()[index];
    const Fill whole = snapshot_.whole(index);
    const std::uint64_t before = digest_of(index, snapshot_.saved());
    const std::uint64_t after = digest_of(index, after_);
    snapshot_.overwrite({&whole, 1});
    const std::uint64_t zeros = digest_of(index, snapshot_.digests());
    snapshot_.restore();
    wire::Array array{.bytes = region.bytes,
                      .element = region.element,
                      .is_writable = region.writable_argument || after != before,
                      .is_written = after != before,
                      .input = before == zeros ? 0 : before,
                      .output = after,
                      .before = before,
                      .after = after};
    if (!array.is_writable || plan_.value_bytes + region.bytes > wire::kMostValueBytes) return array;

    const Bytes old = snapshot_.read(whole);
    run({});
    Bytes values = snapshot_.read(whole);
    if (array.input != 0 && may_be_zeroed(index)) {
      const Digests on_zeros = run({&whole, 1});
      Bytes written = snapshot_.read(whole);
      if (others_are_unmoved(index, on_zeros) &&
          (varies(index) ? is_like(values, written, region.element)
                         : writes_the_same(values, written, old, region.element.bytes))) {
        array.input = 0;
        array.output = digest_of(index, on_zeros);
        array.is_written = array.output != zeros || after != before;
        values = std::move(written);
      }
    }
    array.offset = store(values);
    return array;
  }

 private:
  Digests run(std::span<const Fill> fills) {
    snapshot_.restore();
    snapshot_.overwrite(fills);
    return replay_.run_once(replay_.launch().shape()).value();
  }

  [[nodiscard]] std::uint64_t digest_of(std::size_t region, const Digests& digests) const {
    const Chunks chunks = snapshot_.chunks_in(snapshot_.whole(region));
    return chunks.empty() ? 0 : hash_of(std::as_bytes(std::span(digests).subspan(chunks.front(), chunks.size())));
  }
  [[nodiscard]] bool is_changed(std::size_t region) const {
    return digest_of(region, after_) != digest_of(region, snapshot_.saved());
  }
  [[nodiscard]] bool varies(std::size_t region) const { return digest_of(region, after_) != digest_of(region, again_); }

  static bool is_like(const Bytes& a, const Bytes& b, measure::Element element) {
    return measure::difference_between({a, element}, {b, element}).share <= measure::usual_tolerance(element);
  }

  // An untyped array that the launch only reads may hold pointers.
  [[nodiscard]] bool may_be_zeroed(std::size_t index) const {
    const Region& region = snapshot_.regions()[index];
    return region.argument &&
           (region.element.kind != measure::Element::Kind::untyped || is_changed(index) || after_ == snapshot_.saved());
  }

  // Where the output varies by itself, an array that the launch only reads cannot be told from an unused one.
  [[nodiscard]] bool others_are_unmoved(std::size_t region, const Digests& found) const {
    return std::ranges::all_of(differences(after_, found), [&](std::size_t chunk) {
      const std::size_t other = snapshot_.region_of(chunk);
      return other == region || (varies(other) && is_changed(region));
    });
  }

  std::uint64_t store(const Bytes& values) {
    const std::uint64_t offset = std::atomic_ref(plan_.value_bytes).fetch_add(values.size());
    const std::string path = std::string(wire::variable(wire::kReplayPlanVariable)) + wire::kValuesSuffix;
    const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (file < 0) return wire::kNotStored;
    const bool whole = pwrite(file, values.data(), values.size(), static_cast<off_t>(offset)) == std::ssize(values);
    close(file);
    return whole ? offset : wire::kNotStored;
  }

  Replay& replay_;
  Snapshot& snapshot_;
  wire::ReplayPlan& plan_;
  Digests again_, after_;
};

// Addresses differ between programs, so they are left out.
std::vector<std::uint64_t> scalars_of(const Launch& launch, const std::vector<Region>& regions) {
  std::vector<std::uint64_t> digests;
  for (Bytes argument : launch.arguments()) {
    std::size_t addresses = 0;
    for (std::size_t at = 0; at + sizeof(CUdeviceptr) <= argument.size(); at += sizeof(CUdeviceptr)) {
      CUdeviceptr word = 0;
      std::memcpy(&word, &argument[at], sizeof word);
      if (!std::ranges::binary_search(regions, word, {}, &Region::address)) continue;
      std::memset(&argument[at], 0, sizeof word);
      ++addresses;
    }
    if (addresses * sizeof(CUdeviceptr) != argument.size()) digests.push_back(hash_of(argument));
  }
  return digests;
}

}  // namespace

wire::Outputs capture_outputs(Replay& replay, wire::ReplayPlan& plan, wire::Target& target) {
  target.reason.set("it did not finish while the program was held");
  Capture capture(replay, plan);
  constexpr const char* kUpsetByZeros = "it crashed or hung with one of its arrays set to zero";
  target.reason.set(kUpsetByZeros);
  const std::vector<std::size_t> regions = capture.regions();
  const std::vector<std::uint64_t> scalars = scalars_of(replay.launch(), replay.snapshot().regions());
  wire::Outputs outputs;
  if (regions.size() > outputs.all_arrays.size() || scalars.size() > outputs.all_scalars.size()) {
    replay.snapshot().restore();
    throw Declined("it has too many arrays or arguments");
  }
  try {
    for (const std::size_t region : regions) outputs.all_arrays.at(outputs.array_count++) = capture.describe(region);
    for (const std::uint64_t scalar : scalars) outputs.all_scalars.at(outputs.scalar_count++) = scalar;
  } catch (const sampling::CudaError&) {  // the driver's words would blame the kernel
    throw Error(kUpsetByZeros);
  }
  replay.snapshot().restore();
  return outputs;
}

}  // namespace kerntime::replay
