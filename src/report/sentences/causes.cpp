#include "report/sentences/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/names.hpp"
#include "base/words.hpp"
#include "report/timing_words.hpp"

namespace kerntime {
namespace {

struct CauseText {
  const char *name, *noun, *fix;
};

constexpr auto kCauseTexts = std::to_array<CauseText>({
    {"uncoalesced", "uncoalesced access",
     "let neighbouring threads use neighbouring addresses: put threadIdx.x in the last index, or go through a tile in "
     "shared memory."},
    {"bank-conflicts", "bank conflicts",
     "let neighbouring threads use neighbouring words, or pad each row of the array by one element."},
    {"atomic-contention", "contended atomics",
     "add up within each warp or block first, as cub::BlockReduce does, and make one atomic for all of it."},
    {"local-memory", "local memory",
     "index a thread's own arrays only by constants, so that they stay in registers, or move them to shared memory. If "
     "registers spill, nvcc -Xptxas -v says so: allow more with __launch_bounds__."},
    {"host-memory", "access to the host's memory",
     "keep that data in the GPU's memory, and copy it with cudaMemcpyAsync(). Read a flag in few blocks, or seldom."},
    {"divergence", "divergence", "give the work to neighbouring threads, so that whole warps take the same branch."},
    {"double-precision", "double precision",
     "if float is exact enough, use it throughout: 0.5f for 0.5, and sinf() for sin()."},
    {"repeated-loads", "repeated loads",
     "use each loaded value more often: let a thread work out several results from registers, and load float4."},
    {"too-few-threads", "too few threads", "split the work among more blocks, or run several such kernels at once."},
    {"latency", "latency",
     "give each thread more independent work, such as several elements with their loads first, and use fewer "
     "barriers."},
    {"memory-bandwidth", "the memory's bandwidth", ""},
    {"arithmetic", "arithmetic", ""},
    {"tensor-cores", "the tensor cores", ""},
});
static_assert(kCauseTexts.size() == static_cast<std::size_t>(CauseKind::tensor_cores) + 1);

const CauseText& text_for(CauseKind kind) { return kCauseTexts.at(static_cast<std::size_t>(kind)); }

std::string whole(double number) { return with_commas(static_cast<std::uint64_t>(std::llround(number))); }
std::string per_cent(double share) { return fmt::format("{:.0f}%", share * 100); }
std::string size_of(double bytes) {
  return bytes < 999e6 ? fmt::format("{:.3g} MB", bytes / 1e6) : fmt::format("{:.1f} GB", bytes / 1e9);
}

std::string flops_of(const Cause& of) {
  const auto tera = [](double flops) {
    return flops < 1e14 ? fmt::format("{:.3g}", flops / 1e12) : whole(flops / 1e12);
  };
  return fmt::format("{} TFLOP/s{}", tera(of.amount), of.against > 0 ? " of a peak of " + tera(of.against) : "");
}

std::string latency_message(const Cause& of) {
  if (of.form == CauseForm::too_short) return "It is so short that an empty kernel takes over half as long.";
  return fmt::format("Warps wait for {}. No part of the GPU is above {} of its peak, at an occupancy of {}.",
                     of.form == CauseForm::on_loads ? "this load" : "their own last results, or for each other",
                     per_cent(of.against), per_cent(of.amount));
}

std::string message_of(const Cause& of) {
  using enum CauseKind;
  if (of.form == CauseForm::uncounted) {
    return fmt::format(
        "The time goes to a loop that touches no memory, and is spent on {}. Only counters could show its rate, and "
        "whether its threads diverge.",
        text_for(of.kind).noun);
  }
  const bool stores = of.form == CauseForm::stores;
  switch (of.kind) {
    case uncoalesced:
      return fmt::format("A warp {} {:.3g} sectors of 32 bytes at a time, for data that would fit in {:.3g}.",
                         stores ? "writes to" : "touches", of.amount, of.against);
    case bank_conflicts:
      return fmt::format(
          "A warp's threads use the same banks of shared memory, so an access takes {:.3g} passes in place of {:.3g}.",
          of.amount, of.against);
    case atomic_contention:
      if (of.form == CauseForm::in_shared_memory)
        return fmt::format(
            "{:.3g} of a warp's atomics go to one bank of shared memory, and are done one after another.", of.amount);
      return fmt::format("{} atomics go to the same 128 bytes, and are done one after another.", whole(of.amount));
    case local_memory:
      return fmt::format(
          "Each thread keeps {} bytes in local memory, which is as slow as global memory, and the kernel moves {} of "
          "it.",
          whole(of.against), size_of(of.amount));
    case host_memory:
      return fmt::format("It {} mapped host memory {} times, each time across the bus. That costs each block {}.",
                         stores ? "writes" : "reads", whole(of.amount), precisely(of.against));
    case divergence:
      return fmt::format("Only {:.2g} of a warp's 32 threads work here at a time, and the rest wait for them.",
                         of.amount);
    case double_precision: return fmt::format("It computes in double precision, at {}.", flops_of(of));
    case repeated_loads:
      return fmt::format("The L1 cache and shared memory are busy: its threads load and store {}{}.",
                         size_of(of.amount),
                         of.against > 0 ? fmt::format(", for {} of data", size_of(of.against)) : "");
    case too_few_threads:
      if (of.form == CauseForm::small_blocks)
        return fmt::format("A block has {}, so most of each warp of 32 is empty.",
                           counted(std::llround(of.amount), "thread"));
      return fmt::format("It has {}, and this GPU holds {}.", counted(std::llround(of.amount), "thread"),
                         whole(of.against));
    case latency: return latency_message(of);
    case memory_bandwidth:
      return fmt::format("It is at the card's limit: it moves {} GB/s of a peak of {}.", whole(of.amount / 1e9),
                         whole(of.against / 1e9));
    case arithmetic:
      if (of.form == CauseForm::by_issue)
        return fmt::format(
            "It is at the card's limit: its instructions take {} of the cycles that there are for them, and FP32 among "
            "them does {}.",
            per_cent(of.share), flops_of(of));
      return fmt::format("It is at the card's limit: FP32 does {}.", flops_of(of));
    case tensor_cores: break;
  }
  return fmt::format("It is at the card's limit: the tensor cores do what in 16 bits would be {}.", flops_of(of));
}

std::string noun_and_place(const Cause& cause) {
  return fmt::format("{}{}{}", text_for(cause.kind).noun, cause.place.line != 0 ? " at " : "", words_of(cause.place));
}

}  // namespace

const char* name_of(CauseKind kind) { return text_for(kind).name; }

std::string words_of(const KernelLine& line) {
  return line.line != 0 ? fmt::format("{}:{}", file_name(line.file), line.line) : "";
}

CauseWording wording_of(const Cause& cause) {
  CauseWording words{message_of(cause), text_for(cause.kind).fix};
  if (cause.form == CauseForm::small_blocks) words.fix = "use blocks of 128 or 256 threads.";
  if (cause.form == CauseForm::too_short) words.fix = "do more in each launch, or fuse it with the kernels round it.";
  std::vector<std::string> others(cause.other_places.size());
  std::ranges::transform(cause.other_places, others.begin(), [](const KernelLine& each) { return words_of(each); });
  if (!others.empty() && !cause.is_limit())
    words.message += fmt::format(" There is more of it at {}.", fmt::join(others, ", "));
  return words;
}

std::string bound_of(const KernelCase& kernel) {
  return kernel.why.causes.empty() ? "" : "bound by " + noun_and_place(kernel.why.causes.front());
}

std::vector<std::string> reasons_and_bounds(const Compared& pair) {
  std::vector<std::string> all = pair.reasons;
  for (const auto& [name, side] : {std::pair('A', &pair.a), {'B', &pair.b}}) {
    if (!side->why.causes.empty()) all.push_back(fmt::format("{} is {}", name, bound_of(*side)));
  }
  return all;
}

std::string why_one_is_faster(const Compared& pair) {
  const bool is_b = pair.verdict == measure::Verdict::faster;
  if ((!is_b && pair.verdict != measure::Verdict::slower) || pair.a.why.causes.empty() || pair.b.why.causes.empty())
    return "";
  const KernelCase& slow = is_b ? pair.a : pair.b;
  const KernelCase& fast = is_b ? pair.b : pair.a;
  const auto [slow_time, fast_time] = is_b ? std::pair(pair.a_time, pair.b_time) : std::pair(pair.b_time, pair.a_time);
  const auto in_fast = [&, time = fast_time](const Cause& cause) {
    const auto same = std::ranges::find(fast.why.causes, cause.kind, &Cause::kind);
    return same != fast.why.causes.end() ? same->share * time : 0;
  };
  const auto saved = [&, time = slow_time](const Cause& cause) { return cause.share * time - in_fast(cause); };
  const Cause& changed = *std::ranges::max_element(slow.why.causes, {}, saved);
  const char* start = is_b ? "B is faster" : "B is slower";
  if (saved(changed) < (slow_time - fast_time) / 3)
    return fmt::format("{}, but none of the causes explains by how much.", start);
  const char slower = is_b ? 'A' : 'B';
  const char faster = is_b ? 'B' : 'A';
  return fmt::format("{} because {} spends {} on {}, and {} {}. {}{}", start, slower,
                     precisely(changed.share * slow_time), noun_and_place(changed), faster,
                     in_fast(changed) > 0 ? precisely(in_fast(changed)) : "next to none",
                     fmt::format("In {}: ", slower), message_of(changed));
}

}  // namespace kerntime
