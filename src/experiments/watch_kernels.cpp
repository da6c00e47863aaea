#include "experiments/watch_kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "analysis/waits/conflicts.hpp"
#include "analysis/waits/doubts.hpp"
#include "base/error.hpp"
#include "experiments/sanitizer_library.hpp"
#include "resolve/python_run.hpp"
#include "resolve/semantics.hpp"
#include "wire/binary_file.hpp"
#include "wire/log.hpp"

namespace kerntime {
namespace {

using namespace std::chrono_literals;

bool is_own_launch(const Call& call) { return is_launch(call) && !call.has(CallFlag::in_graph); }

// Most programs have one stream and few waits, and are spared a second analysis.
bool may_have_doubts(const Trace& trace) {
  return trace.streams.size() > 1 || std::ranges::count_if(trace.calls, is_explicit_wait) > 1;
}

std::vector<Doubts> doubts_in(const Recording& observed) {
  std::vector<Doubts> all(observed.processes.size());
  if (std::ranges::none_of(observed.processes, may_have_doubts)) return all;
  Recording prepared = observed;
  prepare_python_runs(prepared);
  std::ranges::transform(prepared.processes, all.begin(),
                         [](const Trace& trace) { return launches_in_doubt(Facts(trace)); });
  return all;
}

class LaunchKinds {
 public:
  explicit LaunchKinds(const Trace& trace) : trace_(trace) {
    for (const Shape& shape : trace.shapes)
      kinds_.add(wire::kind_of_launch(trace.text(shape.kernel), shape.grid, shape.block));
  }

  [[nodiscard]] std::uint32_t of(const Call& call) const {
    const ShapeId shape = call.kind == CallKind::launch ? trace_.shape_of(call) : ShapeId();
    return shape ? kinds_[shape] : wire::kAnyGraph;
  }

 private:
  const Trace& trace_;
  Table<Shape, std::uint32_t> kinds_;
};

void plan_launches(const Trace& trace, const std::vector<CallId>& chosen, std::ofstream& plan) {
  const LaunchKinds kinds(trace);
  std::map<std::uint32_t, std::uint32_t> occurrences;
  for (const CallId id : ids(trace.calls)) {
    const Call& call = trace.calls[id];
    if (!is_own_launch(call) || call.has(CallFlag::captured)) continue;
    const std::uint32_t kind = kinds.of(call);
    const wire::WatchedLaunch launch{kind, occurrences[kind]++};
    if (std::ranges::binary_search(chosen, id)) put(plan, launch);
  }
}

struct Answers {
  std::map<CallId, Touched> launches;
  std::string problem;  // the first
};

Answers read_answers(const Trace& rerun, const std::filesystem::path& plan) {
  std::map<std::int32_t, std::vector<CallId>> launches;  // by thread
  for (const CallId id : ids(rerun.calls)) {
    if (is_own_launch(rerun.calls[id])) launches[rerun.threads[rerun.calls[id].thread].tid].push_back(id);
  }
  Answers answers;
  std::ifstream file(plan.parent_path() / fmt::format("{}{}", wire::kTouchesPrefix, rerun.pid), std::ios::binary);
  for (Touched touched; get(file, touched.about);) {
    std::string problem;
    get(file, problem, touched.about.problem_bytes);
    for (std::size_t kind = 0; kind < touched.bytes.size(); ++kind)
      get(file, touched.bytes.at(kind), touched.about.stripes.at(kind));
    const std::vector<CallId>& own = launches[touched.about.tid];
    if (!file || touched.about.launches_before >= own.size()) continue;
    if (answers.problem.empty()) answers.problem = problem;
    answers.launches[own[touched.about.launches_before]] = touched;
  }
  return answers;
}

// A stack is known by its lines alone. The runtime takes another way to the driver once the Sanitizer API is there.
Table<Stack, wire::Fingerprint> lines_of_stacks(const Trace& trace) {
  Table<Stack, wire::Fingerprint> prints;
  for (const Stack& stack : trace.stacks) {
    wire::Fingerprint print = stack.caller ? prints[stack.caller] : wire::Fingerprint();
    if (const std::uint32_t line = trace.frames[stack.frame].line; line != 0) print.add(line);
    prints.add(print);
  }
  return prints;
}

// For each of the rerun's submissions, the first run's of the same work from the same lines, and with as many of those
// before it.
Table<Call, CallId> counterparts(const Trace& rerun, const Trace& first) {
  using Key = std::tuple<CallKind, std::uint64_t, std::uint32_t>;
  const auto for_each_work = [](const Trace& trace, const auto& visit) {
    const Table<Stack, wire::Fingerprint> lines = lines_of_stacks(trace);
    const LaunchKinds kinds(trace);
    for (const CallId id : ids(trace.calls)) {
      const Call& call = trace.calls[id];
      if (!is_work(trace, call)) continue;
      const bool has_size = call.kind == CallKind::copy || call.kind == CallKind::memset;
      visit(id, Key(call.kind, has_size ? trace.transfers[call.about<Transfer>()].bytes : kinds.of(call),
                    call.stack ? lines[call.stack].value() : 0));
    }
  };
  std::map<Key, std::pair<std::vector<CallId>, std::size_t>> calls;
  for_each_work(first, [&](CallId id, const Key& key) { calls[key].first.push_back(id); });
  Table<Call, CallId> found(rerun.calls.size());
  for_each_work(rerun, [&](CallId id, const Key& key) {
    auto& [those, taken] = calls[key];
    if (taken < those.size()) found[id] = those[taken++];
  });
  return found;
}

// Returns why some launch was not watched whole, if one was not. A rerun that ended otherwise may lack later work, so
// it can show a race but clear no launch.
std::string carry_over(const Trace& rerun, const std::filesystem::path& plan, bool is_alike, Trace& first) {
  const Answers answers = read_answers(rerun, plan);
  const Table<Call, CallId> counterpart = counterparts(rerun, first);
  std::set<CallId> with_unknown_partner;
  for (Conflict conflict : find_conflicts(rerun, answers.launches)) {
    if (!counterpart[conflict.first] || !counterpart[conflict.second]) {
      with_unknown_partner.insert({conflict.first, conflict.second});
      continue;
    }
    conflict.first = counterpart[conflict.first];
    conflict.second = counterpart[conflict.second];
    if (conflict.second < conflict.first) {  // threads may take their turns in another order
      std::swap(conflict.first, conflict.second);
      std::swap(conflict.first_writes, conflict.second_writes);
    }
    first.conflicts.add(conflict);
  }
  std::string why;
  for (const auto& [id, touched] : answers.launches) {
    const bool is_matched = counterpart[id] && !with_unknown_partner.contains(id);
    if (!is_matched) why = "the rerun made them, or work beside them, from other lines";
    if (!touched.about.is_whole) why = "some use textures, the copy engine or more memory than can be followed";
    if (!is_alike || !is_matched || !touched.about.is_whole) continue;
    first.calls[counterpart[id]].set(CallFlag::watched);
    if (!touched.about.reaches_host) first.calls[counterpart[id]].set(CallFlag::stays_on_gpu);
  }
  return answers.problem.empty() ? why : answers.problem;
}

// Throws an Error that says why there is none.
RecordedRun watched_rerun(Rerunner* program, const RecordedRun& run, const std::filesystem::path& plan) {
  Variables variables = {{wire::kSanitizerVariable, find_sanitizer_library()},
                         {wire::kReplayerVariable, find_installed("libkerntime_replay.so")},
                         {wire::kWatchPlanVariable, plan},
                         {wire::kCuptiVariable, "none"}};
  if (program == nullptr) throw Error("one rank of a job cannot be rerun");
  const auto take_answers = [&](const std::filesystem::path& logs) {
    std::error_code lost;  // their launches then count as unwatched
    for (const auto& entry : std::filesystem::directory_iterator(logs, lost)) {
      if (entry.path().filename().native().starts_with(wire::kTouchesPrefix))
        rename(entry.path(), plan.parent_path() / entry.path().filename(), lost);
    }
  };
  std::optional<RecordedRun> rerun = program->record_again(90s + 3 * run.wall_time, std::move(variables), take_answers);
  if (!rerun) throw Error(program->why_not_rerun());
  if (rerun->recording.processes.size() != run.recording.processes.size())
    throw Error("a rerun did not start the same processes");
  return std::move(*rerun);
}

void note_unwatched(const Doubts& doubts, std::string why, Trace& trace) {
  const auto unwatched = [&](const std::vector<CallId>& launches) {
    return static_cast<std::uint64_t>(
        std::ranges::count_if(launches, [&](CallId id) { return !trace.calls[id].has(CallFlag::watched); }));
  };
  if (unwatched(doubts.unordered) + unwatched(doubts.chosen) == 0) return;
  if (why.empty())
    why = unwatched(doubts.chosen) != 0 ? "the rerun did not make them"
                                        : "that would take too long, so only the first runs of each were";
  trace.notices.add(
      {.kind = NoticeKind::kernels_unwatched, .count = unwatched(doubts.unordered), .text = trace.texts.add({why})});
}

}  // namespace

void watch_kernels(Rerunner* program, RecordedRun& run) {
  std::vector<Trace>& traces = run.recording.processes;
  const std::vector<Doubts> doubts = doubts_in(run.recording);
  std::vector<std::string> reasons(traces.size());
  if (!std::ranges::all_of(doubts, &std::vector<CallId>::empty, &Doubts::chosen)) {
    try {
      const LogFolder folder;
      const std::filesystem::path path = folder.path() / "plan";
      std::ofstream plan(path, std::ios::binary);
      for (std::size_t i = 0; i < traces.size(); ++i) plan_launches(traces[i], doubts[i].chosen, plan);
      if (!plan.flush()) throw Error(fmt::format("cannot write {}", path.string()));
      const RecordedRun rerun = watched_rerun(program, run, path);
      const bool is_alike = rerun.recording.exit_status == run.recording.exit_status;
      for (std::size_t i = 0; i < traces.size(); ++i)
        reasons[i] = carry_over(rerun.recording.processes[i], path, is_alike, traces[i]);
      if (!is_alike) throw Error(ended_otherwise({.status = rerun.recording.exit_status}, run.recording.exit_status));
    } catch (const Error& error) {
      std::ranges::fill(reasons, error.what());
    }
  }
  for (std::size_t i = 0; i < traces.size(); ++i) note_unwatched(doubts[i], reasons[i], traces[i]);
}

}  // namespace kerntime
