#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "analysis/rules/rules.hpp"
#include "analysis/semantics.hpp"
#include "analysis/words.hpp"

namespace kerntime::rules {
namespace {

// A copy's range, or the one byte that a kernel's pointer is known to reach.
struct Use {
  CallId call;
  std::uint64_t start = 0, end = 0;
  bool writes = false;
};

struct Race {
  Use copy, other;
};

// The unfinished uses of one allocation. Only the latest of a kind in a stream is kept: what follows it follows all.
struct Uses {
  std::map<std::tuple<std::uint64_t, StreamId, bool>, Use> pointers;
  std::vector<Use> ranges;
  std::set<std::uint64_t> copy_starts;
  bool inner_pointers = false;
};

class RaceFinder {
 public:
  explicit RaceFinder(const Facts& facts)
      : trace_(facts.trace), order_(facts.order), uses_(trace_.allocations.size()) {}

  std::vector<Race> find() {
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      if (!is_work(trace_, call) || trace_.streams[call.stream].kind == StreamKind::unknown) continue;
      for (const Argument& argument : trace_.arguments_of(call)) add_pointer(id, argument);
      if ((call.kind != CallKind::copy && call.kind != CallKind::memset) || call.has(CallFlag::strided)) continue;
      const Transfer& transfer = trace_.transfers[call.about<Transfer>()];
      add_range(id, transfer.to, transfer.bytes, true);
      if (call.kind == CallKind::copy) add_range(id, transfer.from, transfer.bytes, false);
    }
    std::vector<Race> races;
    for (const auto& [race, allocation] : suspects_) {
      if (!may_be_another_part(race, allocation)) races.push_back(race);
    }
    return races;
  }

 private:
  // Returns whether the two race.
  bool check(const Use& earlier, const Use& later, AllocationId allocation) {
    if (earlier.call == later.call || earlier.end <= later.start || later.end <= earlier.start ||
        (!earlier.writes && !later.writes) || order_.before(earlier.call, later.call)) {
      return false;
    }
    const bool later_is_copy = trace_.calls[later.call].kind == CallKind::copy;
    const Race race = later_is_copy ? Race{later, earlier} : Race{earlier, later};
    // A word or so, uploaded to a running kernel, is a signal to it.
    const bool signal =
        later_is_copy && later.writes && later.end - later.start <= 8 && is_launch(trace_.calls[earlier.call]);
    if (trace_.calls[race.copy.call].kind != CallKind::copy || signal) return false;
    suspects_.emplace_back(race, allocation);
    return true;
  }

  void add_pointer(CallId id, const Argument& argument) {
    if (!argument.allocation || (argument.access != Access::writable && argument.access != Access::read_only)) return;
    Uses& uses = uses_[argument.allocation];
    const Use use{id, argument.address, argument.address + 1, argument.access == Access::writable};
    uses.inner_pointers |= use.start != trace_.allocations[argument.allocation].address;
    std::erase_if(uses.ranges, [&](const Use& range) {
      return order_.finished_before(range.call, id) || check(range, use, argument.allocation);
    });
    uses.pointers[{use.start, trace_.calls[id].stream, use.writes}] = use;
  }

  void add_range(CallId id, const Location& location, std::uint64_t bytes, bool writes) {
    if (!location.allocation) return;
    const Call& call = trace_.calls[id];
    Uses& uses = uses_[location.allocation];
    const Use use{id, location.address, location.address + bytes, writes};
    if (call.kind == CallKind::copy && uses.copy_starts.size() < 2) uses.copy_starts.insert(use.start);

    for (auto at = uses.pointers.lower_bound({use.start, StreamId(0), false});
         at != uses.pointers.end() && at->second.start < use.end;) {
      const bool done = order_.finished_before(at->second.call, id) || check(at->second, use, location.allocation);
      at = done ? uses.pointers.erase(at) : std::next(at);
    }
    std::erase_if(uses.ranges, [&](const Use& range) {
      const bool superseded = trace_.calls[range.call].stream == call.stream && range.start == use.start &&
                              range.end == use.end && range.writes == writes;
      return superseded || order_.finished_before(range.call, id) || check(range, use, location.allocation);
    });
    // A copy that in practice holds the host races with nothing later.
    if (blocking_of(trace_, call) != Blocking::never && !(is_staged_upload(trace_, call) && call.has(CallFlag::async)))
      return;
    constexpr std::size_t kMostRanges = 256;
    if (uses.ranges.size() == kMostRanges) uses.ranges.erase(uses.ranges.begin());
    uses.ranges.push_back(use);
  }

  // Where an array is copied in parts but kernels get only its start, they must be told their part by an offset.
  [[nodiscard]] bool may_be_another_part(const Race& race, AllocationId allocation) const {
    const Uses& uses = uses_[allocation];
    return is_launch(trace_.calls[race.other.call]) && uses.copy_starts.size() > 1 && !uses.inner_pointers &&
           race.copy.end - race.copy.start < trace_.allocations[allocation].bytes;
  }

  const Trace& trace_;
  const Order& order_;
  Table<Allocation, Uses> uses_;
  std::vector<std::pair<Race, AllocationId>> suspects_;
};

Finding describe(const Facts& facts, const Race& race) {
  const CallId copy = race.copy.call;
  const CallId other = race.other.call;
  const bool kernel = is_launch(facts.trace.calls[other]);
  const char* verb = race.other.writes ? "write" : "read";
  Finding finding{
      .rule = {"missing-sync", Severity::error},
      .certain = !kernel,
      .place = facts.sites.place(copy),
      .message = race.copy.writes ? "this copy overwrites memory that unordered GPU work uses"
                                  : "this copy reads memory that unordered GPU work writes",
      .detail = fmt::format("{} {}{}{} the same memory on another stream, and nothing orders the two.",
                            capitalized(facts.sites.name(other, copy)), kernel ? "may " : "", verb, kernel ? "" : "s"),
      .fix = fmt::format("use one stream for both, or make {} wait with cudaEventRecord() and cudaStreamWaitEvent().",
                         copy > other ? "this copy's stream" : "that stream")};
  const std::optional<Span> first = facts.timeline.on_gpu(std::min(copy, other));
  const std::optional<Span> second = facts.timeline.on_gpu(std::max(copy, other));
  if (first && second && second->start < first->end) {
    finding.detail +=
        fmt::format(" In this run, the later one started {} too soon.", in_words(first->end - second->start));
  }
  return finding;
}

}  // namespace

Findings missing_sync(const Facts& facts) {
  if (facts.trace.streams.size() < 2 || !facts.order_is_known()) return {};
  Findings findings;
  std::map<SiteId, std::pair<std::size_t, CallId>> seen;  // the finding, and its latest copy
  for (const Race& race : RaceFinder(facts).find()) {
    const CallId copy = race.copy.call;
    if (!facts.sites.is_placed(copy)) continue;
    const auto [entry, added] = seen.try_emplace(facts.sites.site(copy), findings.size(), copy);
    if (added) findings.push_back(describe(facts, race));
    if (std::exchange(entry->second.second, copy) != copy) ++findings[entry->second.first].count;
  }
  return findings;
}

}  // namespace kerntime::rules
