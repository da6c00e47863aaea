// Makes inputs for the tests of the outputs, and for bench/timeline.py, that no recording of ours provides.
//
//   kerntime_samples rename FROM.kt TEXT TO.kt   a recording with TEXT in every name
//   kerntime_samples steps COUNT TO.kt           an imagined training loop, of 100 events a step
//   kerntime_samples lines COUNT TO.kt           a launch of the same length on each of COUNT lines
//   kerntime_samples asleep TO.kt                a clock of CPU time round a wait that sleeps
//   kerntime_samples stalled TO.kt               a timed kernel that was built with -G and has page faults, and a slow
//   host kerntime_samples ranks FOLDER                the outputs for two ranks as another profiler sees them, with a
//   trial

#include <fmt/format.h>

#include <fstream>
#include <random>
#include <set>

#include "analysis/analyse.hpp"
#include "formats/kt.hpp"
#include "program.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/perfetto.hpp"
#include "report/sarif.hpp"
#include "trace/validate.hpp"

namespace kerntime::test {
namespace {

Recording renamed(Recording recording, const std::string& text) {
  recording.command += text;
  for (Trace& trace : recording.processes) {
    trace.host += text, trace.executable += text;
    std::set<TextId> names;
    for (const Frame& frame : trace.frames) names.insert(frame.file);
    for (const SampledStack& stack : trace.sampled_stacks) names.insert(stack.frame.function);
    for (const Range& range : trace.ranges) names.insert(range.name);
    for (const Device& device : trace.devices) names.insert(device.name);
    for (const SourceLine& line : trace.source_lines) names.insert(line.text);
    names.erase(TextId());
    for (const TextId name : names) trace.texts[name].value += text;
    for (Shape& shape : trace.shapes) shape.kernel = trace.texts.add({text});
  }
  return recording;
}

void in_ranges(Program& program, int depth, const Program::Body& body) {
  if (depth == 0) return body();
  const RangeId range = program[program.open_range()].about<Range>();
  in_ranges(program, depth - 1, body);
  program[program.other(CallKind::close_range)].set_subject(range);
}

// Each step is a range round 49 launches in four streams, and a wait.
Recording training_loop(std::size_t steps) {
  Program program;
  const std::array streams = {program.stream(), program.stream(), program.stream(), program.stream()};
  std::minstd_rand random(steps);
  const auto step = [&] {
    for (std::uint32_t i = 0; i < 49; ++i) {
      program.launch({.stream = streams.at(i % 4), .takes = Time(2000 + random() % 60000), .blocks = 1024 + i}, i + 1);
    }
    program.wait();
  };
  for (std::size_t i = 0; i < steps; ++i) in_ranges(program, 1, step);
  return {.command = "./train", .processes = {program.trace()}};
}

Recording many_lines(std::uint32_t count) {
  Program program;
  for (std::uint32_t line = 1; line <= count; ++line) program.launch({.takes = 100us}, line);
  program.wait(count + 1);
  return {.command = "./lines", .processes = {program.trace()}};
}

Recording sleeping_wait() {
  Program program;
  program.read_clock("auto start = clock();", CLOCK_PROCESS_CPUTIME_ID);
  program.launch({.takes = 100ms});
  program.wait();
  program.read_clock("report(clock() - start);", CLOCK_PROCESS_CPUTIME_ID);
  Trace trace = program.trace();
  trace.readings.back().value = trace.readings.front().value + 1ms;
  trace.readings.back().sleeps = 1;
  return {.command = "./asleep", .processes = {std::move(trace)}};
}

Recording stalled_kernel() {
  constexpr int kRounds = 20;
  Program program;
  program.read_clock("auto start = now();");
  for (int round = 0; round < kRounds; ++round) {
    program.launch({.takes = 50ms});
    program.work(100ms);
  }
  program.wait();
  program.read_clock("report(now() - start);");
  Trace trace = program.trace();
  trace.debug_kernels.add({trace.shapes.front().kernel});
  Frame slow = trace.frames.back();
  slow.function = trace.texts.add({"load"});
  slow.line = 1000;
  const SampledStackId stack = trace.sampled_stacks.add({slow});
  for (const Activity& kernel : trace.activities) {
    trace.migrations.add({MigrationKind::faults, kernel.start, kernel.end - 1ms, 5});
    trace.migrations.add({MigrationKind::to_gpu, kernel.start, kernel.start + 1ms, kMebibyte});
    for (Time after = 10ms; after < 50ms; after += 10ms)
      trace.samples.add({ThreadId(0), stack, kernel.end + after, 10ms});
  }
  return {.command = "./stalled", .processes = {std::move(trace)}};
}

// Both ranks have a timer that misses its work, deeply nested ranges, and two overlapping kernels with no call.
// Rank 1 starts 5 ms later, and has a launch that fails.
Trace rank(std::int32_t number) {
  constexpr int kDepth = 12;
  Program program;
  program.work(1s + number * 5ms);
  in_ranges(program, kDepth, [&] {
    program.read_clock("start = now()");
    program.launch();
    program.read_clock("elapsed = now() - start");
    if (number == 1) program.launch({.result = 1});
    program.wait();
  });
  Trace trace = program.trace();
  trace.rank = number;
  for (const RangeId id : ids(trace.ranges))
    trace.ranges[id].name = trace.texts.add({fmt::format("level {}", id.index())});
  const ShapeId unlaunched = trace.shapes.add({.kernel = trace.texts.add({"all_reduce"})});
  const Time end = trace.calls.back().exit;
  for (const Time start : {end, end + 100us}) {
    trace.activities.add({.shape = unlaunched, .start = start, .end = start + 200us});
  }
  validate(trace);
  return trace;
}

// The results are given what no recording would give them, so these outputs do not come from `kerntime report`.
void write_ranks(const std::filesystem::path& folder) {
  const std::array recordings = {Recording{.command = "python train.py", .processes = {rank(0), rank(1)}}};
  std::vector<Lanes> lanes;
  Results results = analyse(recordings, {}, [&](const Facts& facts) { lanes.push_back(lay_out(facts)); });
  results.summary.gpu_use = {.busy = 6ms, .launching = 1ms, .waiting = 0ms, .host_work = 3ms};
  for (Finding& finding : results.findings) {
    if (finding.process == 0) {
      finding.place.stack = {{.file = "train.py", .function = "step", .line = 7, .whole_function = true}};
    } else {
      finding.place.stack.clear();
      finding.place.name = {
          .form = CallName::Form::counted, .called = {Called::Kind::function, "launch"}, .within = "aten::mm"};
    }
  }
  results.trial = {.same_output = true, .before = 5ms, .after = 4ms, .gain = Estimate{1ms, 900us, 1100us}, .rounds = 6};
  results.trial->lines = {{"took 5 ms", "took 4 ms"}};
  results.withdrawn.emplace_back(results.findings.back()).withdrawn_because =
      Difference{.kind = Difference::Kind::data, .now = "the output"};
  std::ofstream(folder / "out.json") << to_json(results);
  std::ofstream(folder / "out.html") << to_html(results, lanes);
  std::ofstream(folder / "out.perfetto") << to_perfetto(results, lanes);
  std::ofstream(folder / "out.sarif") << to_sarif(results, Repository(folder), "1.0.0");
}

}  // namespace
}  // namespace kerntime::test

int main(int count, char** words) try {
  using namespace kerntime;
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.at(0) == "rename") {
    write_kt(test::renamed(read_kt(arguments.at(1)), arguments.at(2)), arguments.at(3));
  } else if (arguments.at(0) == "steps") {
    write_kt(test::training_loop(std::stoul(arguments.at(1))), arguments.at(2));
  } else if (arguments.at(0) == "lines") {
    write_kt(test::many_lines(std::stoul(arguments.at(1))), arguments.at(2));
  } else if (arguments.at(0) == "asleep") {
    write_kt(test::sleeping_wait(), arguments.at(1));
  } else if (arguments.at(0) == "stalled") {
    write_kt(test::stalled_kernel(), arguments.at(1));
  } else {
    test::write_ranks(arguments.at(1));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "kerntime_samples: %s\n", error.what());
  return 1;
}
