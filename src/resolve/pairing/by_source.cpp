// Puts a trace's reads and source to the value flow.
#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "resolve/pairing/parts.hpp"
#include "source/flow.hpp"
#include "source/queries.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;
using source::Grammar;

static_assert(static_cast<int>(source::Fate::subtracted) == static_cast<int>(ReadUse::subtracted));

// A macro, or a helper that only subtracts, is on no stack. Its file is looked for near the one that names it.
void add_named_files(std::vector<WholeSource>& sources, std::string_view mine) {
  constexpr std::size_t kMostFiles = 64, kMostBytes = 2 * limits::kMebibyte, kMostNames = 2000, kFoldersUp = 4;
  std::set<fs::path> known;
  std::set<fs::path> folders;
  for (const WholeSource& each : sources) known.insert(each.path), folders.insert(fs::path(each.path).parent_path());
  std::size_t bytes = 0;
  const auto add = [&](const fs::path& given, bool is_python) {
    std::error_code error;
    const fs::path path = given.lexically_normal();
    if (!is_regular_file(path, error) || !is_users_source(path.native(), mine)) return false;
    if (sources.size() >= kMostFiles || bytes > kMostBytes || !known.insert(path).second) return true;
    try {
      sources.push_back({path, path, read_file(path, limits::kTextFile), is_python});
      bytes += sources.back().text.size();
    } catch (const Error&) {  // what it defines then stays unknown
    }
    return true;
  };
  for (std::size_t at = 0, names = 0; at < sources.size() && sources.size() < kMostFiles; ++at) {
    const bool is_python = sources[at].is_python;
    std::vector<fs::path> places;
    for (fs::path up = fs::path(sources[at].path).parent_path(); places.size() < 3 * kFoldersUp; up = up.parent_path())
      places.insert(places.end(), {up, up / "include", up / "common"});
    places.insert(places.begin() + 1, folders.begin(), folders.end());
    const std::string text = source::with_plain_lines(sources[at].text);
    for (const std::string& name : source::files_named_in(is_python ? Grammar::python : Grammar::cpp, text)) {
      if (++names > kMostNames) return;
      const auto place =
          std::ranges::find_if(places, [&](const fs::path& each) { return add(each / name, is_python); });
      for (const char* extension : {".c", ".cc", ".cpp", ".cu"}) {
        if (place != places.end() && !is_python) add((*place / name).replace_extension(extension), false);
      }
    }
  }
}

// Whole files if there are any. An older recording has excerpts.
std::map<std::string, source::SourceText> texts_of(const Trace& trace, const std::vector<WholeSource>& sources) {
  std::map<std::string, source::SourceText> texts;
  for (const WholeSource& each : sources)
    texts[each.file] = {each.is_python ? Grammar::python : Grammar::cpp, {{1, source::with_plain_lines(each.text)}}};
  if (!sources.empty()) return texts;
  std::set<TextId> scripts;
  for (const Frame& frame : trace.frames) {
    if (frame.language == Language::python) scripts.insert(frame.file);
  }
  std::map<std::pair<TextId, std::uint32_t>, TextId> lines;
  for (const SourceLine& line : trace.source_lines) lines[{line.file, line.line}] = line.text;
  for (const auto& [where, text] : lines) {
    source::SourceText& file = texts[std::string(trace.text(where.first))];
    file.grammar = scripts.contains(where.first) ? Grammar::python : Grammar::cpp;
    file.is_whole = false;
    if (file.passages.empty() || !lines.contains({where.first, where.second - 1}))
      file.passages.push_back({where.second});
    file.passages.back().text.append(trace.text(text)) += '\n';
  }
  return texts;
}

class FlowInput {
 public:
  FlowInput(const Trace& trace, const Sites& sites, std::span<const CallId> all) : trace_(trace), sites_(sites) {
    std::map<std::pair<ThreadId, std::uint32_t>, std::vector<CallId>> sequences;
    for (const CallId read : all) {
      const Call& call = trace.calls[read];
      // Another profiler's trace may start in the middle of a loop, and lose steps of it.
      sequences[{call.thread, trace.imported ? trace.imported->read_scopes[call.about<Reading>()].step : 0}].push_back(
          read);
      if (numbers_.try_emplace(call.stack, clock_sites.size()).second)
        clock_sites.push_back(site_of(read)), runs.emplace_back();
      runs[numbers_[call.stack]].push_back(read);
    }
    std::vector<const std::vector<CallId>*> in_order;
    in_order.reserve(sequences.size());
    for (const auto& [key, sequence] : sequences) in_order.push_back(&sequence);
    std::ranges::sort(in_order, {}, [](const std::vector<CallId>* each) { return each->front(); });
    for (const std::vector<CallId>* sequence : in_order) add_sequence(*sequence);
  }

  std::vector<source::ClockSite> clock_sites;
  std::vector<std::vector<CallId>> runs;  // of each site
  std::vector<source::ClockRead> reads;
  std::vector<CallId> calls;                             // of each read
  std::vector<std::vector<std::size_t>> frames_outside;  // of each site's callers

 private:
  source::ClockSite site_of(CallId read) {
    const Origin& origin = sites_.origin(read);
    const std::string_view clock = origin.spelled.empty() ? trace_.text(trace_.calls[read].name) : origin.spelled;
    source::ClockSite site{.clock = std::string(clock.substr(clock.rfind(':') + 1))};
    std::vector<std::size_t>& outside = frames_outside.emplace_back();
    // timeit's reads are in no source of the user's.
    if (const FrameId reader = python_reader_of(trace_, trace_.calls[read]);
        reader && std::ranges::count(origin.frames, reader) == 0)
      return site;
    StackId previous;  // the caller of the last frame that was the user's
    bool in_comprehension = false;
    auto own = origin.frames.begin();
    for (StackId at = trace_.calls[read].stack; at && own != origin.frames.end(); at = trace_.stacks[at].caller) {
      const FrameId id = trace_.stacks[at].frame;
      if (id != *own) continue;
      const Frame& frame = trace_.frames[*own++];
      const auto [owner, name] = function_name_of(trace_, frame);
      if (!in_comprehension) {
        const bool is_indirect = !site.callers.empty() && previous != at;
        site.callers.push_back({id.index(), std::string(trace_.text(frame.file)), name, owner, frame.line,
                                trace_.imported.has_value(), is_indirect});
        outside.push_back(0);
      }
      // A comprehension's frame is part of the function round it.
      site.callers.back().function = name, site.callers.back().owner = owner;
      outside.back() = static_cast<std::size_t>(origin.frames.end() - own);
      in_comprehension = is_any_of(name, {"<listcomp>", "<dictcomp>", "<setcomp>"});
      previous = trace_.stacks[at].caller;
    }
    std::ranges::reverse(site.callers), std::ranges::reverse(outside);
    return site;
  }

  // A loop's later rounds show nothing new. Once one read has followed another often enough, whole rounds are left out.
  void add_sequence(const std::vector<CallId>& sequence) {
    constexpr std::size_t kEnoughRounds = 12;
    const std::size_t first = reads.size();
    std::size_t settled = first;  // the last read that was new
    std::uint32_t previous = UINT32_MAX;
    for (const CallId call : sequence) {
      const std::uint32_t site = numbers_.at(trace_.calls[call].stack);
      const std::uint64_t step = std::uint64_t{std::exchange(previous, site)} << 32U | site;
      // Without lines, one stack stands for several reads.
      if (trace_.imported || ++times_followed_[step] <= kEnoughRounds) settled = reads.size() + 1;
      for (std::size_t at = std::max(settled, first + 1) - 1; at < reads.size() && settled <= reads.size(); ++at) {
        if (reads[at].site == site) reads.resize(at), calls.resize(at);
      }
      reads.push_back({site, static_cast<std::uint32_t>(first)});
      calls.push_back(call);
    }
    if (settled == first) reads.resize(first), calls.resize(first);
  }

  const Trace& trace_;
  const Sites& sites_;
  std::unordered_map<StackId, std::uint32_t> numbers_;
  std::unordered_map<std::uint64_t, std::size_t> times_followed_;
};

// Where their stacks part. Reads from one line through one helper meet wherever they are subtracted.
std::size_t callers_of(const Sites& sites, CallId start, CallId stop, std::size_t at_subtraction) {
  const std::vector<FrameId>& a = sites.origin(start).frames;
  const std::vector<FrameId>& b = sites.origin(stop).frames;
  const auto same = [&](FrameId one, FrameId other) { return sites.position(one) == sites.position(other); };
  const auto shared =
      static_cast<std::size_t>(std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend(), same).first - a.rbegin());
  return std::min({shared == a.size() && shared == b.size() ? at_subtraction : shared, a.size() - 1, b.size() - 1});
}

}  // namespace

FunctionName function_name_of(const Trace& trace, const Frame& frame) {
  const std::string_view function = trace.text(frame.function);
  const bool is_native = frame.language == Language::native;
  const std::string qualified = is_native ? bare_name(function) : std::string(function);
  FunctionName found{.name = is_native ? base_name(function) : qualified.substr(qualified.rfind('.') + 1)};
  std::string_view scope =
      std::string_view(qualified).substr(0, qualified.size() - std::min(qualified.size(), found.name.size()));
  scope = scope.substr(0, scope.find_last_not_of(":.") + 1);
  found.owner = scope.substr(scope.find_last_of(":.") + 1);
  if (found.name == "<lambda>") found.name = source::kLambda;
  if (found.owner == "<locals>" || found.name == source::kLambda) found.owner.clear();
  if (found.name.starts_with("__dt")) found.name = '~' + found.owner;
  if ((found.name.starts_with("__ct") || found.name == "__init__") && !found.owner.empty()) found.name = found.owner;
  return found;
}

ClockFlow follow_clocks(const Trace& trace, const Sites& sites, std::span<const CallId> reads,
                        std::vector<WholeSource>& sources) {
  add_named_files(sources, trace.mine);
  const FlowInput in(trace, sites, reads);
  const source::Flow flow = source::follow_clocks(source::Code(texts_of(trace, sources)), in.clock_sites, in.reads);
  ClockFlow found;
  for (std::size_t site = 0; site < in.runs.size(); ++site)
    found.uses.add({in.runs[site].front(), static_cast<ReadUse>(flow.fates[site])});

  // A subtraction that is seen to take several runs of a stop, each from the latest start, takes them all.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::map<std::uint32_t, source::Meeting>> by_subtraction;
  for (const source::Meeting& meeting : flow.meetings) {
    // A list may hold starts and stops in turn, and the way back from a loop's stop to its start is then no lap.
    if (!meeting.is_exact && in.reads[meeting.stop].site < in.reads[meeting.start].site) continue;
    source::Meeting& latest = by_subtraction[{meeting.subtraction, in.reads[meeting.stop].site}]
                                  .try_emplace(meeting.stop, meeting)
                                  .first->second;
    if (meeting.start > latest.start) latest = meeting;
  }
  std::vector<std::vector<std::uint32_t>> kept(in.runs.size());
  for (std::uint32_t read = 0; read < in.reads.size(); ++read) kept[in.reads[read].site].push_back(read);
  for (const auto& [key, meetings] : by_subtraction) {
    std::set<std::uint32_t> repeated;
    for (const auto& [stop, meeting] : meetings) {
      const std::uint32_t site = in.reads[meeting.start].site;
      const bool is_latest = !trace.imported && *std::prev(std::ranges::lower_bound(kept[site], stop)) == meeting.start;
      const auto later = std::ranges::lower_bound(in.runs[site], in.calls[stop]);
      const bool one_thread = in.reads[meeting.start].sequence == in.reads[stop].sequence;
      CallId start = in.calls[meeting.start];
      for (auto run = later; is_latest && one_thread && run != in.runs[site].begin();) {
        if (trace.calls[*--run].thread == trace.calls[start].thread) start = *run, run = in.runs[site].begin();
      }
      const bool repeats = is_latest && one_thread && meetings.size() > 1;
      if (repeats && !repeated.insert(site).second) continue;
      const std::vector<std::size_t>& outside = in.frames_outside[key.second];
      const std::size_t callers =
          callers_of(sites, start, in.calls[stop], outside[std::min<std::size_t>(meeting.caller, outside.size() - 1)]);
      found.subtractions.add({start, in.calls[stop], meeting.subtraction, meeting.place,
                              static_cast<std::uint32_t>(callers), repeats, meeting.is_exact});
    }
  }
  return found;
}

}  // namespace kerntime
