#include "analysis/waits/races.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/waits/host_accesses.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

// The unfinished uses of one allocation. Only the latest of a kind in a stream is kept: what follows it follows all.
struct Uses {
  std::map<std::tuple<std::uint64_t, StreamId, bool>, Use> pointers;
  std::vector<Use> ranges;
  std::set<std::uint64_t> copy_starts;
  std::set<std::uint64_t> part_starts;  // the pointers that kernels get at any time in the run
  bool inner_pointers = false, polled = false;
};

class RaceFinder {
 public:
  explicit RaceFinder(const Facts& facts)
      : facts_(facts), trace_(facts.trace), order_(facts.order), uses_(trace_.allocations.size()) {
    if (!trace_.covers(Aspect::host_accesses)) return;
    for (const Argument& argument : trace_.arguments) {
      if (argument.allocation) uses_[argument.allocation].part_starts.insert(argument.address);
    }
  }

  std::vector<Race> find() {
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      if (blocking_of(trace_, call) == Blocking::maybe) possible_wait_ = id;
      if (call.kind == CallKind::host_access && is_judgeable(facts_, id)) check_host(id);
      if (!is_work(trace_, call) || trace_.streams[call.stream].kind == StreamKind::unknown) continue;
      for (const Argument& argument : trace_.arguments_of(call)) add_pointer(id, argument);
      if ((call.kind != CallKind::copy && call.kind != CallKind::memset) || call.has(CallFlag::strided)) continue;
      const Transfer& transfer = trace_.transfers[call.about<Transfer>()];
      add_range(id, transfer.to, transfer.bytes, true);
      if (call.kind == CallKind::copy) add_range(id, transfer.from, transfer.bytes, false);
    }
    std::vector<Race> races = std::move(host_races_);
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
    if (trace_.calls[race.access.call].kind != CallKind::copy || signal) return false;
    suspects_.emplace_back(race, allocation);
    return true;
  }

  void add_pointer(CallId id, const Argument& argument) {
    if (argument.allocation && argument.access == Access::polled) uses_[argument.allocation].polled = true;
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

  // The host may also have learnt that the work is over from a flag, or by a call that happened to wait.
  [[nodiscard]] bool may_be_running(const Use& use, CallId access) const {
    if (order_.finished_before(use.call, access) || (flag_read_ && use.call < flag_read_)) return false;
    if (is_launch(trace_.calls[use.call]) && trace_.notice(NoticeKind::launch_blocking) != nullptr) return false;
    const std::optional<Span> gpu = facts_.timeline.on_gpu(use.call);
    return !possible_wait_ || possible_wait_ < use.call ||
           (gpu && gpu->end > trace_.calls[possible_wait_].exit + kClockTolerance);
  }

  // The pointers that may reach an access are the nearest at or before it, and those inside it.
  [[nodiscard]] const Use* running_kernel_at(const Uses& uses, const Allocation& memory, const Use& access) const {
    const auto after = [&](std::uint64_t address) {
      return uses.pointers.lower_bound({address + 1, StreamId(0), false});
    };
    auto at = after(access.start);
    if (at != uses.pointers.begin()) at = after(std::prev(at)->second.start - 1);
    for (; at != uses.pointers.end() && at->second.start < access.end; ++at) {
      const Use& pointer = at->second;
      const auto next = uses.part_starts.upper_bound(pointer.start);
      const std::uint64_t part_end = next != uses.part_starts.end() ? *next : memory.address + memory.bytes;
      if ((pointer.writes || access.writes) && may_be_running(pointer, access.call) &&
          is_likely_reached(trace_, pointer, part_end, access))
        return &pointer;
    }
    return nullptr;
  }

  void check_host(CallId id) {
    constexpr std::uint64_t kLargestFlag = 64;
    const AllocationId allocation = trace_.transfers[trace_.calls[id].about<Transfer>()].to.allocation;
    if (!allocation) return;
    const Allocation& memory = trace_.allocations[allocation];
    const Uses& uses = uses_[allocation];
    const Use access = use_by_host(trace_, id);
    const auto copy = std::ranges::find_if(uses.ranges, [&](const Use& range) {
      return range.start < access.end && access.start < range.end && (range.writes || access.writes) &&
             may_be_running(range, id);
    });
    const bool is_flag =
        copy == uses.ranges.end() && (uses.polled || (memory.memory == Memory::pinned && memory.bytes <= kLargestFlag));
    const Use* other = copy != uses.ranges.end() ? &*copy : running_kernel_at(uses, memory, access);
    if (is_flag || (other != nullptr && is_polling(facts_, id, other->call))) {
      if (!access.writes) flag_read_ = id;
    } else if (other != nullptr) {
      host_races_.push_back({access, *other});
    }
  }

  // Where an array is copied in parts but kernels get only its start, they must be told their part by an offset.
  [[nodiscard]] bool may_be_another_part(const Race& race, AllocationId allocation) const {
    const Uses& uses = uses_[allocation];
    return is_launch(trace_.calls[race.other.call]) && uses.copy_starts.size() > 1 && !uses.inner_pointers &&
           race.access.end - race.access.start < trace_.allocations[allocation].bytes;
  }

  const Facts& facts_;
  const Trace& trace_;
  const Order& order_;
  Table<Allocation, Uses> uses_;
  std::vector<std::pair<Race, AllocationId>> suspects_;
  std::vector<Race> host_races_;
  CallId possible_wait_, flag_read_;  // the latest of each
};

}  // namespace

std::vector<Race> find_races(const Facts& facts) {
  const bool possible = facts.trace.streams.size() > 1 || facts.trace.covers(Aspect::host_accesses);
  return possible && facts.sees(Sight::whole_order) ? RaceFinder(facts).find() : std::vector<Race>();
}

}  // namespace kerntime
