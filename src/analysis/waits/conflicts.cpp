#include "analysis/waits/conflicts.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "analysis/order/order.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

using enum wire::Touch;

// Of the earlier work, and of the later. Two atomics commute, and so does a store that finds its own value there.
constexpr auto kClashes = std::to_array<std::pair<wire::Touch, wire::Touch>>({
    {kChanged, kRead},
    {kRewritten, kRead},
    {kAtomic, kRead},
    {kRead, kChanged},
    {kRead, kRewritten},
    {kRead, kAtomic},
    {kChanged, kAtomic},
    {kRewritten, kAtomic},
    {kAtomic, kChanged},
    {kChanged, kChanged},
    {kRewritten, kChanged},
});

// A word or so, sent to a running kernel or fetched from it, is a signal.
Touched touched_by_transfer(const Call& call, const Transfer& transfer) {
  Touched touched{.about = {.can_signal = transfer.bytes <= 8}};
  touched.bytes[kChanged] = measure::footprint_of(transfer.to.address, transfer.bytes);
  if (call.kind == CallKind::copy) touched.bytes[kRead] = measure::footprint_of(transfer.from.address, transfer.bytes);
  return touched;
}

class ConflictFinder {
 public:
  ConflictFinder(const Trace& trace, const std::map<CallId, Touched>& launches) : trace_(trace), launches_(launches) {}

  std::vector<Conflict> find() {
    for (const CallId id : ids(trace_.calls)) {
      const Call& call = trace_.calls[id];
      follow_memory(id);
      if (!is_work(trace_, call) || trace_.streams[call.stream].kind == StreamKind::unknown) continue;
      if (const auto launch = launches_.find(id); launch != launches_.end()) {
        const Work work{id, launch->second};
        compare(work, open_transfers_);
        compare(work, open_launches_);
        open_launches_.push_back(work);
      } else if ((call.kind == CallKind::copy || call.kind == CallKind::memset) && !call.has(CallFlag::strided)) {
        constexpr std::size_t kMostOpenTransfers = 1024;
        Work work{id, touched_by_transfer(call, trace_.transfers[call.about<Transfer>()])};
        compare(work, open_launches_);
        if (open_transfers_.size() == kMostOpenTransfers) open_transfers_.pop_front();
        open_transfers_.push_back(std::move(work));
      }
    }
    return std::move(found_);
  }

 private:
  struct Work {
    CallId call;
    Touched touched;
  };
  struct Life {
    std::uint64_t end;
    CallId born;
  };

  void follow_memory(CallId id) {
    const Call& call = trace_.calls[id];
    if ((call.kind != CallKind::allocate && call.kind != CallKind::free) || !call.subject) return;
    const Allocation& memory = trace_.allocations[call.about<Allocation>()];
    if (call.kind == CallKind::free) live_.erase(memory.address);
    if (call.kind == CallKind::allocate) live_.try_emplace(memory.address, Life{memory.address + memory.bytes, id});
  }

  void compare(const Work& later, std::deque<Work>& open) {
    constexpr std::size_t kMostPartners = 4;
    std::erase_if(open, [&](const Work& each) { return order_.finished_before(each.call, later.call); });
    std::size_t partners = 0;
    for (auto earlier = open.rbegin(); earlier != open.rend() && partners < kMostPartners; ++earlier) {
      if (trace_.calls[earlier->call].stream == trace_.calls[later.call].stream ||
          order_.before(earlier->call, later.call))
        continue;
      const Conflict conflict = conflict_between(*earlier, later);
      if (conflict.bytes != 0) found_.push_back(conflict), ++partners;
    }
  }

  // Memory that was allocated in between is another's. What no call allocated is a __device__ variable, unless a kernel
  // or a graph may have. Programs store into such a variable, and never read it, to keep a result from being dropped.
  [[nodiscard]] bool is_same_memory(std::uint64_t address, const Work& earlier, const Work& later, bool is_read) const {
    const auto after = live_.upper_bound(address);
    if (after != live_.begin() && address < std::prev(after)->second.end)
      return std::prev(after)->second.born < earlier.call;
    const auto may_allocate = [&](const Work& work) {
      return work.touched.about.uses_heap || trace_.calls[work.call].kind != CallKind::launch;
    };
    return is_read && !may_allocate(earlier) && !may_allocate(later);
  }

  [[nodiscard]] Conflict conflict_between(const Work& earlier, const Work& later) const {
    const wire::Touches& one = earlier.touched.about;
    Conflict conflict{.first = earlier.call,
                      .second = later.call,
                      .may_signal = one.can_signal && (later.touched.about.can_signal || one.reaches_host)};
    std::map<std::pair<bool, bool>, std::uint64_t> by_writers;
    for (const auto& [first, second] : kClashes) {
      measure::Footprint common = common_to(earlier.touched.bytes.at(first), later.touched.bytes.at(second));
      const bool is_read = first == kRead || second == kRead;
      std::erase_if(common, [&](const measure::Stripe& each) {
        return !is_same_memory(first_address(each), earlier, later, is_read);
      });
      const std::uint64_t bytes = by_writers[{first != kRead, second != kRead}] += bytes_in(common);
      if (bytes <= conflict.bytes) continue;
      conflict.bytes = bytes;
      conflict.first_writes = first != kRead;
      conflict.second_writes = second != kRead;
    }
    return conflict;
  }

  const Trace& trace_;
  const std::map<CallId, Touched>& launches_;
  Order order_{trace_};
  std::map<std::uint64_t, Life> live_;
  std::deque<Work> open_launches_, open_transfers_;
  std::vector<Conflict> found_;
};

}  // namespace

std::vector<Conflict> find_conflicts(const Trace& trace, const std::map<CallId, Touched>& launches) {
  return ConflictFinder(trace, launches).find();
}

}  // namespace kerntime
