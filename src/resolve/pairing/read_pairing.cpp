#include "resolve/pairing/read_pairing.hpp"

#include <algorithm>
#include <ctime>
#include <map>
#include <utility>

#include "resolve/pairing/clock_reads.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

constexpr std::size_t kMostReadsInGroup = 400;  // matching is quadratic, and no function has so many timers

struct Member {
  ReadSite site;
  ReadView view;
  bool paired = false;
  bool holds_difference = false;  // `t = now() - t0` stores no instant
};

// What lies between the first runs of two reads.
struct Contents {
  bool kernels = false, cuda = false;
};

// The reads that meet in one function, in the order in which they first ran.
class Group {
 public:
  Group(const Trace& trace, const Sites& sites, const std::vector<ReadSite>& reads, std::size_t callers,
        std::vector<Pairing>& pairings)
      : trace_(trace), sites_(sites), callers_(callers), pairings_(pairings) {
    for (const ReadSite& read : reads) {
      members_.push_back(
          {read, view_of(trace, sites, read.first, sites.origin(read.first).frames.size() - 1 - callers)});
    }
    std::ranges::sort(members_, {}, [](const Member& member) { return member.site.first; });
  }

  // Returns the reads that are left over.
  std::vector<ReadSite> pair() {
    for (Member& stop : members_) pair_by_source(stop);
    if (trace_.starts_late()) return unpaired();  // the first read to be seen may be a stop, so order says nothing
    pair_by_names();
    drop_deadline();
    std::map<std::pair<std::int32_t, std::size_t>, std::vector<Member*>> equally_often;
    for (Member& member : members_) {
      // time() is too coarse to time a kernel by, unless the source says so.
      if (is_free(member) && !member.site.repeats && clock_of(member) != CLOCK_REALTIME_COARSE) {
        equally_often[{clock_of(member), member.site.count}].push_back(&member);
      }
    }
    for (const auto& [kind, reads] : equally_often) pair_by_order(reads);
    return unpaired();
  }

 private:
  [[nodiscard]] std::vector<ReadSite> unpaired() const {
    std::vector<ReadSite> left;
    for (const Member& member : members_) {
      if (is_free(member)) left.push_back(member.site);
    }
    return left;
  }

  static bool is_free(const Member& member) {
    return !member.paired && member.view.role != ReadRole::stamp && !member.view.is_condition;
  }

  [[nodiscard]] std::int32_t clock_of(const Member& member) const {
    return trace_.readings[trace_.calls[member.site.first].about<Reading>()].clock;
  }

  void add(const std::vector<Member*>& starts, Member& stop, Evidence evidence) {
    Pairing pairing{.stop = trace_.calls[stop.site.first].stack, .callers = callers_, .evidence = evidence};
    for (Member* start : starts) {
      start->paired = true;
      pairing.starts.push_back(trace_.calls[start->site.first].stack);
    }
    stop.paired = true;
    pairings_.push_back(std::move(pairing));
  }

  // The code in which a read's variable still holds that read.
  [[nodiscard]] source::Tokens code_after(const ReadView::Level& level) const {
    std::uint32_t end = level.line + source::kLinesAhead;
    for (const Member& other : members_) {
      const ReadView::Level& next = other.view.levels.front();
      if (next.file == level.file && next.target == level.target && next.line > level.line)
        end = std::min(end, next.line);
    }
    return code_from(sites_, level, end);
  }

  // Starts by the variable that they write. A helper's own variable counts only if its caller names none.
  [[nodiscard]] std::map<std::string, std::vector<Member*>> starts_for(const Member& stop) {
    std::map<std::string, std::vector<Member*>> starts;
    for (Member& start : members_) {
      const auto named =
          std::ranges::find_if(start.view.levels, [](const auto& level) { return !level.target.empty(); });
      if (named == start.view.levels.end() || start.holds_difference || start.view.role == ReadRole::stamp ||
          clock_of(start) != clock_of(stop) || sites_.path(start.site.first) == sites_.path(stop.site.first)) {
        continue;
      }
      // Each object has its own members, and pair_by_names tells objects apart.
      if (named == start.view.levels.begin() || start.view.role == ReadRole::unknown)
        starts[named->target].push_back(&start);
    }
    // A window may open between a loop's start and its stop.
    std::erase_if(starts, [&](const auto& entry) {
      const Member& start = *entry.second.front();
      return trace_.starts_late() ? start.view.levels.front().line > stop.view.levels.front().line
                                  : start.site.first > stop.site.first;
    });
    return starts;
  }

  void pair_by_source(Member& stop) {
    if (stop.view.is_condition || stop.view.role == ReadRole::lap) return;
    const auto starts = starts_for(stop);
    for (const ReadView::Level& level : stop.view.levels) {
      const source::Tokens code = level.target.empty() ? source::Tokens() : code_after(level);
      const auto own = starts.find(level.target);
      for (const auto& [variable, writers] : starts) {
        const bool at_once =
            source::uses(level.statement, variable) && !source::subtracts(level.statement, level.target, variable);
        // Of two arguments, the start is the one that was written first.
        const bool older = trace_.starts_late() || own == starts.end() ||
                           writers.front()->site.first < own->second.front()->site.first;
        if (at_once || source::subtracts(code, level.target, variable) ||
            (older && source::passes_both(code, level.target, variable))) {
          add(writers, stop, Evidence::strong);
          stop.holds_difference |= at_once;
        }
      }
      if (stop.paired) return;
    }
  }

  // Like brackets. `watch.stop()` prefers a start on a line that names `watch`.
  void pair_by_names() {
    std::vector<Member*> open;
    Member* last_start = nullptr;
    for (Member& member : members_) {
      if (!is_free(member)) continue;
      const ReadRole role = member.view.role;
      if (role == ReadRole::stop || role == ReadRole::lap) {
        std::erase(open, nullptr);
        const auto same_object =
            std::find_if(open.rbegin(), open.rend(), [&](const Member* start) { return share_object(*start, member); });
        const auto chosen = same_object != open.rend() ? same_object : open.rbegin();
        if (chosen != open.rend()) last_start = std::exchange(*chosen, nullptr);
        if (last_start != nullptr && clock_of(*last_start) == clock_of(member)) {
          add({last_start}, member, Evidence::strong);
          add_later_laps(*last_start, member);
        }
      }
      if (role != ReadRole::stop) open.push_back(&member);
    }
  }

  // In a loop, the first lap follows the last one of the round before.
  void add_later_laps(const Member& start, const Member& lap) {
    if (lap.view.role != ReadRole::lap || start.site.count >= lap.site.count) return;
    for (const Member& other : members_) {
      if (other.site.first > lap.site.first && sites_.site(other.site.first) == sites_.site(lap.site.first)) {
        pairings_.back().starts.push_back(trace_.calls[other.site.first].stack);
      }
    }
  }

  // A read that repeats is compared with the one before it. If that one is the odd one out, it only set a deadline.
  void drop_deadline() {
    const auto is_candidate = [](const Member& member) { return is_free(member) && !member.site.repeats; };
    if (std::ranges::count_if(members_, is_candidate) % 2 == 0) return;
    const auto base = std::ranges::adjacent_find(
        members_, [&](const Member& first, const Member& next) { return is_candidate(first) && next.site.repeats; });
    if (base != members_.end()) base->view.role = ReadRole::stamp;
  }

  static bool share_object(const Member& start, const Member& stop) {
    return std::ranges::any_of(stop.view.levels.front().statement, [&](const std::string& token) {
      const std::size_t dot = std::min(token.rfind('.'), token.rfind("->"));
      return dot != std::string::npos && source::uses(start.view.levels.front().statement, token.substr(0, dot));
    });
  }

  [[nodiscard]] Contents contents(const Member& first, const Member& second) const {
    const Call& from = trace_.calls[first.site.first];
    Contents found;
    for (const CallId id : between(first.site.first, second.site.first)) {
      const Call& call = trace_.calls[id];
      if (call.thread != from.thread) continue;
      found.kernels |= is_launch(call);
      found.cuda |= is_cuda_call(call);
    }
    return found;
  }

  // Start, stop, start, stop; unless that would time the copies and leave every kernel out.
  void pair_by_order(const std::vector<Member*>& reads) {
    const std::size_t count = reads.size();
    if (count % 2 == 1) {
      for (std::size_t at = 1; at < count; ++at)
        add({reads[at - 1]}, *reads[at], count == 3 ? Evidence::order : Evidence::guess);
      return;
    }
    Contents timed;
    Contents gaps;
    for (std::size_t at = 1; count > 2 && at < count; ++at) {
      const Contents between = contents(*reads[at - 1], *reads[at]);
      Contents& all = at % 2 == 1 ? timed : gaps;
      all.kernels |= between.kernels;
      all.cuda |= between.cuda;
    }
    const bool nested = gaps.kernels && !timed.kernels && timed.cuda;
    const Evidence evidence = count == 2 ? Evidence::only_two : Evidence::order;
    if (nested) add({reads.front()}, *reads.back(), Evidence::guess);
    for (std::size_t at = nested ? 2 : 1; at < count; at += 2) add({reads[at - 1]}, *reads[at], evidence);
  }

  const Trace& trace_;
  const Sites& sites_;
  std::size_t callers_;
  std::vector<Pairing>& pairings_;
  std::vector<Member> members_;
};

class Pairer {
 public:
  Pairer(const Trace& trace, const Sites& sites) : trace_(trace), sites_(sites) {}

  std::vector<Pairing> pair() {
    std::map<TextId, std::vector<ReadSite>> by_thread_function;
    for (const ReadSite& read : find_read_sites(trace_, sites_)) {
      if (python_reader_of(trace_, trace_.calls[read.first])) continue;
      by_thread_function[trace_.frames[sites_.origin(read.first).frames.back()].function].push_back(read);
    }
    for (const auto& [function, reads] : by_thread_function) pair_within(reads, 0);
    return std::move(pairings_);
  }

 private:
  // All of `reads` have the same `callers` outermost frames. Returns those that found no partner.
  std::vector<ReadSite> pair_within(const std::vector<ReadSite>& reads, std::size_t callers) {
    std::map<PositionId, std::vector<ReadSite>> in_callees;
    std::vector<ReadSite> here;
    for (const ReadSite& read : reads) {
      const bool deeper = sites_.origin(read.first).frames.size() > callers + 1;
      (deeper ? in_callees[position(read, callers)] : here).push_back(read);
    }
    for (const auto& [call, inner] : in_callees)
      std::ranges::copy(pair_within(inner, callers + 1), std::back_inserter(here));

    // Reads from one line may be a macro's two ends or copies of one read. Either way, the caller's group decides.
    const bool one_line = std::ranges::all_of(
        here, [&](const ReadSite& read) { return position(read, callers) == position(here.front(), callers); });
    if (here.size() > kMostReadsInGroup) return {};
    return one_line && callers > 0 ? here : Group(trace_, sites_, here, callers, pairings_).pair();
  }

  [[nodiscard]] PositionId position(const ReadSite& read, std::size_t callers) const {
    const std::vector<FrameId>& frames = sites_.origin(read.first).frames;
    return sites_.position(frames[frames.size() - 1 - callers]);
  }

  const Trace& trace_;
  const Sites& sites_;
  std::vector<Pairing> pairings_;
};

}  // namespace

std::vector<Pairing> pair_reads(const Trace& trace, const Sites& sites) { return Pairer(trace, sites).pair(); }

}  // namespace kerntime
