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
  std::set<std::uint64_t> range_starts;
  std::set<std::uint64_t> part_starts;  // the pointers that kernels get at any time in the run
  bool inner_pointers = false, polled = false;
};

class RaceFinder {
 public:
  explicit RaceFinder(const Facts& facts)
      : facts_(facts), trace_(facts.trace), order_(facts.order), uses_(trace_.allocations.size()) {
    if (!trace_.covers(Aspect::host_accesses)) return;
    for (const Argument& argument : trace_.arguments) {
      if (argument.allocation && argument.access != Access::in_struct)
        uses_[argument.allocation].part_starts.insert(argument.address);
    }
  }

  std::vector<Race> find() {
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      if (blocking_of(trace_, call) == Blocking::maybe) possible_wait_ = id;
      if (call.kind == CallKind::host_access && is_judgeable(facts_, id)) check_host(id);
      if (!is_work(trace_, call) || trace_.streams[call.stream].kind == StreamKind::unknown) continue;
      for (const Argument& argument : trace_.possible_pointers_of(call)) add_pointer(id, argument);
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
  [[nodiscard]] bool is_plain_upload(const Call& call) const {
    return is_staged_upload(trace_, call) && !call.has(CallFlag::async) &&
           trace_.transfers[call.about<Transfer>()].to.memory == Memory::device;
  }

  [[nodiscard]] bool was_unfinished(CallId work, CallId at) const {
    const std::optional<Span> gpu = facts_.timeline.on_gpu(work);
    return gpu && gpu->end > trace_.calls[at].enter;
  }

  // Whichever comes last, the memory ends up the same. A pageable source may be refilled once its copy returns.
  [[nodiscard]] bool store_the_same(const Call& first, const Call& second) const {
    if (first.kind != second.kind || is_staged_upload(trace_, first)) return false;
    const auto distance = [&](const Call& copy) {
      const Transfer& transfer = trace_.transfers[copy.about<Transfer>()];
      return transfer.to.address - transfer.from.address;
    };
    return first.kind == CallKind::memset || distance(first) == distance(second);  // a memset's value is not recorded
  }

  // Returns whether the two race.
  bool check(const Use& earlier, const Use& later, AllocationId allocation) {
    if (earlier.call == later.call || earlier.end <= later.start || later.end <= earlier.start ||
        (!earlier.writes && !later.writes) || order_.before(earlier.call, later.call)) {
      return false;
    }
    const Call& first = trace_.calls[earlier.call];
    const Call& second = trace_.calls[later.call];
    // A word or so, sent to a running kernel, is a signal to it.
    if (is_launch(first) && later.writes && later.end - later.start <= 8) return false;
    if (earlier.writes && later.writes && store_the_same(first, second)) return false;
    // Programs fill memory in the default stream long before another stream uses it, and work. So unless one of the two
    // is a copy that is meant to overlap, the run must show that the second came too soon.
    const bool by_first = first.kind == CallKind::copy && !is_plain_upload(first);
    const bool by_second = second.kind == CallKind::copy && !is_plain_upload(first);
    if (!by_first && !by_second && !was_unfinished(earlier.call, later.call)) return false;
    suspects_.emplace_back(by_first && !by_second ? Race{earlier, later} : Race{later, earlier}, allocation);
    return true;
  }

  // A struct often holds buffers that this kernel leaves to other streams. Work in the default stream is not meant to
  // overlap, though.
  [[nodiscard]] bool may_meet_struct(CallId work, CallId launch) const {
    return trace_.streams[trace_.calls[work].stream].kind <= StreamKind::per_thread && was_unfinished(work, launch);
  }

  // A pointer of unknown type is taken to be read.
  void add_pointer(CallId id, const Argument& argument) {
    if (!argument.allocation) return;
    Uses& uses = uses_[argument.allocation];
    if (argument.access == Access::polled) {
      uses.polled = true;
      return;
    }
    const bool in_struct = argument.access == Access::in_struct;
    const Use use{id, argument.address, argument.address + 1, argument.access == Access::writable};
    std::erase_if(uses.ranges, [&](const Use& range) {
      return order_.finished_before(range.call, id) ||
             ((!in_struct || may_meet_struct(range.call, id)) && check(range, use, argument.allocation));
    });
    if (in_struct) return;
    uses.inner_pointers |= use.start != trace_.allocations[argument.allocation].address;
    uses.pointers[{use.start, trace_.calls[id].stream, use.writes}] = use;
  }

  void add_range(CallId id, const Location& location, std::uint64_t bytes, bool writes) {
    if (!location.allocation) return;
    const Call& call = trace_.calls[id];
    Uses& uses = uses_[location.allocation];
    const Use use{id, location.address, location.address + bytes, writes};
    if (uses.range_starts.size() < 2) uses.range_starts.insert(use.start);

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
    const bool is_staged = is_plain_upload(call) || (is_staged_upload(trace_, call) && call.has(CallFlag::async));
    if (blocking_of(trace_, call) != Blocking::never && !is_staged) return;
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

  // Where an array is copied or cleared in parts but kernels get only its start, an offset must tell them their part.
  [[nodiscard]] bool may_be_another_part(const Race& race, AllocationId allocation) const {
    const Uses& uses = uses_[allocation];
    const auto is_kernels = [&](const Use& use) { return is_launch(trace_.calls[use.call]); };
    const Use& range = is_kernels(race.access) ? race.other : race.access;
    return (is_kernels(race.access) || is_kernels(race.other)) && uses.range_starts.size() > 1 &&
           !uses.inner_pointers && range.end - range.start < trace_.allocations[allocation].bytes;
  }

  const Facts& facts_;
  const Trace& trace_;
  const Order& order_;
  Table<Allocation, Uses> uses_;
  std::vector<std::pair<Race, AllocationId>> suspects_;
  std::vector<Race> host_races_;
  CallId possible_wait_, flag_read_;  // the latest of each
};

// A race that the pointers have shown stays on its line, and gains the bytes.
void add_watched_races(const Facts& facts, std::vector<Race>& races) {
  const auto sites_of = [&](CallId a, CallId b) -> std::pair<SiteId, SiteId> {
    return std::minmax(facts.sites.site(a), facts.sites.site(b));
  };
  std::map<std::pair<SiteId, SiteId>, std::size_t> known;
  for (std::size_t i = 0; i < races.size(); ++i)
    known.try_emplace(sites_of(races[i].access.call, races[i].other.call), i);
  for (const Conflict& each : facts.trace.conflicts) {
    if (weigh(facts, each) != Weight::race) continue;
    const auto same = known.find(sites_of(each.first, each.second));
    if (same == known.end()) {
      races.push_back({{.call = each.second, .writes = each.second_writes},
                       {.call = each.first, .writes = each.first_writes},
                       each.bytes});
    } else if (Race& race = races[same->second]; race.bytes == 0) {
      const bool is_on_first = race.access.call < race.other.call;
      race.bytes = each.bytes;
      race.access.writes = is_on_first ? each.first_writes : each.second_writes;
      race.other.writes = is_on_first ? each.second_writes : each.first_writes;
    }
  }
}

}  // namespace

Time pause_between(const Facts& facts, const Conflict& conflict) {
  const std::optional<Span> first = facts.timeline.on_gpu(conflict.first);
  return first ? std::max(facts.trace.calls[conflict.second].enter - first->end, Time(0)) : Time(0);
}

Weight weigh(const Facts& facts, const Conflict& conflict) {
  // Programs fill memory in the default stream, set other things up, and then use it in another stream. They work.
  constexpr Time kSettingUp = std::chrono::milliseconds(1);
  const Trace& trace = facts.trace;
  if (facts.order.before(conflict.first, conflict.second) || trace.notice(NoticeKind::launch_blocking) != nullptr)
    return Weight::ordered;
  if (conflict.may_signal) return Weight::may_signal;
  const bool by_default = trace.streams[trace.calls[conflict.first].stream].kind <= StreamKind::per_thread;
  return by_default && pause_between(facts, conflict) > kSettingUp ? Weight::long_finished : Weight::race;
}

std::vector<Race> find_races(const Facts& facts) {
  const bool possible = facts.trace.streams.size() > 1 || facts.trace.covers(Aspect::host_accesses);
  if (!possible || !facts.sees(Sight::whole_order)) return {};
  std::vector<Race> races = RaceFinder(facts).find();
  add_watched_races(facts, races);
  return races;
}

}  // namespace kerntime
