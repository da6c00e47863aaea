#include "resolve/pairing/pairing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/files.hpp"
#include "resolve/pairing/parts.hpp"
#include "resolve/semantics.hpp"

namespace kerntime {
namespace {

std::vector<CallId> own_reads(const Trace& trace, const Sites& sites) {
  std::vector<CallId> reads;
  for (const CallId id : ids(trace.calls)) {
    if (is_own_read(trace, sites, id) && sites.is_placed(id)) reads.push_back(id);
  }
  return reads;
}

// Follows the candidates through the trace.
class RunFinder {
 public:
  RunFinder(const Trace& trace, const Sites& sites, const std::vector<Candidate>& candidates)
      : trace_(trace), sites_(sites), latest_(trace.threads.size()) {
    for (const Candidate& each : candidates) {
      if (each.repeats) by_stop_[trace.calls[each.stop].stack][each.subtraction].push_back(&each);
      if (!each.repeats) single_.emplace(each.stop, &each);
    }
  }

  std::vector<ReadPair> find(std::span<const CallId> reads) {
    for (const CallId id : reads) {
      const Call& call = trace_.calls[id];
      auto& latest = latest_[call.thread];
      // A start that repeats may have run again among them.
      if (call.has(CallFlag::after_skipped_reads))
        std::erase_if(latest, [](const auto& entry) { return entry.second.runs > 1; });
      for (auto [each, end] = single_.equal_range(id); each != end; ++each) add(each->second->start, id, *each->second);
      if (const auto stop = by_stop_.find(call.stack); stop != by_stop_.end()) {
        for (const auto& [subtraction, starts] : stop->second) add_from_latest(starts, id);
      }
      latest[call.stack].read = id;
      ++latest[call.stack].runs;
    }
    drop_progress();
    std::vector<ReadPair> pairs;
    pairs.reserve(runs_.size());
    for (const Run& run : runs_) pairs.push_back(run.pair);
    return pairs;
  }

 private:
  struct Latest {
    CallId read;
    std::size_t runs = 0;
  };
  struct Run {
    ReadPair pair;
    std::uint32_t place = 0;
  };

  void add_from_latest(const std::vector<const Candidate*>& starts, CallId stop) {
    const auto& latest = latest_[trace_.calls[stop].thread];
    std::pair<CallId, const Candidate*> best;
    for (const Candidate* each : starts) {
      const auto found = latest.find(trace_.calls[each->start].stack);
      if (found != latest.end() && (!best.first || found->second.read > best.first)) best = {found->second.read, each};
    }
    if (best.first) add(best.first, stop, *best.second);
  }

  void add(CallId start, CallId stop, const Candidate& candidate) {
    if (trace_.calls[start].thread != trace_.calls[stop].thread || clock_of(trace_, start) != clock_of(trace_, stop) ||
        !sites_.is_placed(start) || start >= stop) {
      return;
    }
    for (auto run = runs_.rbegin(); run != runs_.rend() && run->pair.stop == stop; ++run) {
      if (run->pair.start == start) return;
    }
    const std::size_t frames = std::min(sites_.origin(start).frames.size(), sites_.origin(stop).frames.size());
    runs_.push_back(
        {{start, stop, std::min<std::size_t>(candidate.callers, frames - 1), candidate.evidence}, candidate.place});
  }

  // One subtraction that keeps measuring from the same start shows progress, or stamps a log.
  void drop_progress() {
    std::vector<std::tuple<CallId, SiteId, std::uint32_t>> all;
    all.reserve(runs_.size());
    for (const Run& run : runs_) all.emplace_back(run.pair.start, sites_.site(run.pair.stop), run.place);
    std::ranges::sort(all);
    std::set<std::tuple<StackId, SiteId, std::uint32_t>> progress;
    for (std::size_t at = 1; at < all.size(); ++at) {
      const auto [start, site, place] = all[at];
      if (all[at] == all[at - 1]) progress.emplace(trace_.calls[start].stack, site, place);
    }
    std::erase_if(runs_, [&](const Run& run) {
      return progress.contains({trace_.calls[run.pair.start].stack, sites_.site(run.pair.stop), run.place});
    });
  }

  const Trace& trace_;
  const Sites& sites_;
  std::unordered_map<StackId, std::map<std::uint32_t, std::vector<const Candidate*>>> by_stop_;
  std::multimap<CallId, const Candidate*> single_;
  Table<Thread, std::unordered_map<StackId, Latest>> latest_;
  std::vector<Run> runs_;
};

void add_profilers_timer(const Trace& trace, const Sites& sites, std::vector<ReadPair>& pairs) {
  std::vector<CallId> reads;
  for (const CallId id : ids(trace.calls)) {
    if (trace.calls[id].kind == CallKind::clock_read && sites.origin(id).by_profiler && !sites.origin(id).direct &&
        sites.is_placed(id))
      reads.push_back(id);
  }
  if (reads.size() != 2 || trace.calls[reads[0]].thread != trace.calls[reads[1]].thread) return;
  const std::size_t frames = std::min(sites.origin(reads[0]).frames.size(), sites.origin(reads[1]).frames.size());
  pairs.insert(std::ranges::upper_bound(pairs, reads[1], {}, &ReadPair::stop),
               {reads[0], reads[1], frames - 1, Evidence::profilers});
}

}  // namespace

FrameId python_reader_of(const Trace& trace, const Call& read) {
  for (StackId at = read.stack; at; at = trace.stacks[at].caller) {
    const Frame& frame = trace.frames[trace.stacks[at].frame];
    if (frame.language == Language::python) return trace.stacks[at].frame;
    if (frame.module && trace.modules[frame.module].own) break;
  }
  return {};
}

void keep_clock_flow(Trace& trace) {
  if (trace.whole_sources.empty()) return;
  const Sites sites(trace);
  ClockFlow flow = follow_clocks(trace, sites, own_reads(trace, sites), trace.whole_sources);
  trace.subtractions = std::move(flow.subtractions);
  trace.clock_uses = std::move(flow.uses);
  trace.source_files.clear();
  for (const WholeSource& each : std::exchange(trace.whole_sources, {}))
    trace.source_files.add({each.file, digest_of(each.text), each.is_python});
}

Pairing pair_reads(const Trace& trace, const Sites& sites) {
  Pairing pairing;
  if (const std::vector<CallId> reads = own_reads(trace, sites); !reads.empty()) {
    std::vector<WholeSource> sources = trace.whole_sources;
    const ClockFlow flow = trace.clock_uses.empty() ? follow_clocks(trace, sites, reads, sources)
                                                    : ClockFlow{trace.subtractions, trace.clock_uses};
    pairing.uses.resize(trace.stacks.size(), ReadUse::no_source);
    const auto use_of = [&](CallId read) -> ReadUse& { return pairing.uses[trace.calls[read].stack]; };
    for (const ClockUse& each : flow.uses) use_of(each.read) = each.use;
    std::vector<Candidate> candidates = pair_by_order(trace, sites, reads, pairing.uses);
    for (const Subtraction& each : flow.subtractions) {
      candidates.push_back({each, each.is_exact ? Evidence::strong : Evidence::order});
      // A timer is judged by its own thread's calls.
      if (trace.calls[each.start].thread != trace.calls[each.stop].thread) use_of(each.stop) = ReadUse::lost;
    }
    pairing.pairs = RunFinder(trace, sites, candidates).find(reads);
  }
  if (trace.imported) add_profilers_timer(trace, sites, pairing.pairs);
  return pairing;
}

CallId first_unpaired_read(const Trace& trace, const Sites& sites, const Pairing& pairing,
                           const std::vector<bool>& timed) {
  struct Last {
    CallId any, candidate;  // the last read, and the last that may be a timer's
    bool is_in_doubt = false;
  };
  Table<Thread, CallId> last_work(trace.threads.size());
  std::map<std::pair<ThreadId, std::int32_t>, Last> last_reads;
  for (const CallId id : pairing.uses.empty() ? IdRange<Call>({}, {}) : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (is_work(trace, call)) last_work[call.thread] = id;
    if (!is_own_read(trace, sites, id)) continue;
    const ReadUse use = pairing.uses[call.stack];
    Last& last = last_reads[{call.thread, clock_of(trace, id)}];
    const CallId any = std::exchange(last.any, id);
    if (use == ReadUse::consumed) continue;
    const auto has_work_since = [&](CallId read) { return last_work[call.thread] && read < last_work[call.thread]; };
    const bool is_in_doubt = (use == ReadUse::no_source || use == ReadUse::lost) && !timed[id.index()];
    if (last.is_in_doubt && has_work_since(last.candidate)) return last.candidate;
    // One read that is never used is only read again. Two in a row may be a timer whose subtraction was not reached.
    if (use == ReadUse::unused && has_work_since(last.candidate) && trace.calls[last.candidate].stack != call.stack &&
        pairing.uses[trace.calls[last.candidate].stack] == ReadUse::unused) {
      return last.candidate;
    }
    // The start of a stop that was lost may only seem to have been used up, or a library may have read it.
    const bool follows_work = any ? has_work_since(any) : last_work[call.thread] && !trace.starts_late();
    if (is_in_doubt && (has_work_since(last.candidate) || (use == ReadUse::lost && follows_work))) return id;
    last = {id, id, is_in_doubt};
  }
  return {};
}

}  // namespace kerntime
