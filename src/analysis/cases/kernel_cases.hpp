// What there is to time in a program, from a recording of it.
#pragma once

#include <string>
#include <vector>

#include "analysis/results.hpp"
#include "analysis/why/explanation.hpp"
#include "wire/replay.hpp"

namespace kerntime {

// A remark of bench, tune or compare.
struct Note {
  std::string kind;
  std::string message;
};

// One kernel at one call site, NVTX range or series of ranges, and shape. With no signature, all the GPU work of a
// range.
struct KernelCase {
  std::string signature, range;
  measure::LaunchShape shape;
  Place place;
  std::size_t launches = 0;
  double total = 0;          // of all its launches, or 0 if unknown
  measure::Timing in_place;  // no samples, if there were no GPU times

  bool by_library = false;
  bool shares_its_line = false;  // with another case
  bool varies = false;           // its launches differ so much in length that no one of them stands for all

  // The launch to replay: the first, whose input no repeat has changed, unless that is far shorter than is usual.
  std::size_t chosen = 0;
  wire::Target target;   // how a rerun finds it. The runner adds the name
  std::string obstacle;  // why it is not replayed, if it is not

  // From a rerun.
  measure::Timing replayed;
  wire::KernelFacts facts;
  measure::Counters counters;
  Explanation why;
  measure::Rates rates;  // of the work that the user stated
  std::uint64_t spilled_bytes = 0;
  bool out_of_memory = false;

  [[nodiscard]] bool is_range() const { return signature.empty(); }
  [[nodiscard]] const measure::Timing& timing() const { return replayed.samples != 0 ? replayed : in_place; }
  // What its own launches add to all its runs, beyond their time in place. 0 unless it was replayed.
  [[nodiscard]] double unrecorded() const {
    const bool is_known = facts.launches_work && replayed.samples != 0;
    return is_known ? static_cast<double>(launches) * std::max(replayed.median - in_place.median, 0.0) : 0;
  }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_same_as(const KernelCase& other) const;  // in another run of the same program
};

struct Survey {
  std::vector<KernelCase> kernels, ranges;  // in order of first use
  double gpu_time = 0;                      // the sum of its kernels
  double busy = 0;                          // in which a GPU did any work, added up over the GPUs
  std::string why_no_gpu_times;             // empty if CUPTI served throughout
  bool has_unrecorded_work = false;         // some kernels may launch work of their own
};

Survey survey(const Recording& recording);

}  // namespace kerntime
