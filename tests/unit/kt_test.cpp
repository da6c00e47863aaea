#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "base/error.hpp"
#include "base/names.hpp"
#include "formats/kt.hpp"
#include "formats/kt_schema.hpp"
#include "formats/sqlite.hpp"
#include "program.hpp"

namespace kerntime::test {
namespace {

// Rows are taken apart by structured bindings, not by the format's list of columns: a field that the format forgets
// is still compared, and a new field stops this file from compiling.
template <class T, class... Rows>
constexpr bool kIsAny = (std::is_same_v<T, Rows> || ...);

template <class T, class Visit>
void each_field(T& row, Visit& visit) {
  const auto all = [&](auto&... fields) { (each_field(fields, visit), ...); };
  if constexpr (kIsAny<T, Text, Thread, Range, DebugKernel>) {
    auto& [a] = row;
    all(a);
  } else if constexpr (kIsAny<T, Stack, Context, Event, Gap, Prelude, ClockUse, GraphKernel, SampledStack,
                              QuotedFile>) {
    auto& [a, b] = row;
    all(a, b);
  } else if constexpr (kIsAny<T, SourceLine, SourceFile, Stream, Allocation, Location, Transfer, Argument, Coverage,
                              Dimensions>) {
    auto& [a, b, c] = row;
    all(a, b, c);
  } else if constexpr (kIsAny<T, Shape, Module, Notice, Migration, HostSample, Launch>) {
    auto& [a, b, c, d] = row;
    all(a, b, c, d);
  } else if constexpr (kIsAny<T, Graph>) {
    auto& [a, b, c, d, e] = row;
    all(a, b, c, d, e);
  } else if constexpr (kIsAny<T, Activity, Reading, Conflict>) {
    auto& [a, b, c, d, e, f] = row;
    all(a, b, c, d, e, f);
  } else if constexpr (kIsAny<T, Subtraction>) {
    auto& [a, b, c, d, e, f, g] = row;
    all(a, b, c, d, e, f, g);
  } else if constexpr (kIsAny<T, Device>) {
    auto& [a, b, c, d, e, f, g, h] = row;
    all(a, b, c, d, e, f, g, h);
  } else if constexpr (kIsAny<T, Frame>) {
    auto& [a, b, c, d, e, f, g, h, i] = row;
    all(a, b, c, d, e, f, g, h, i);
  } else if constexpr (kIsAny<T, Recording>) {
    auto& [a, b, c, d, e, f, g, h, i, source] = row;  // only another profiler's trace has a source
    all(a, b, c, d, e, f, g, h, i);
  } else if constexpr (kIsAny<T, Call>) {
    auto& [a, b, c, d, e, f, g, h, i, j, k] = row;
    all(a, b, c, d, e, f, g, h, i, j, k);
  } else if constexpr (kIsAny<T, Trace>) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, aa, ab, ac, ad, ae, af, ag, ah,
           ai, aj, ak, al, am, whole_sources, imported, inferred] = row;
    all(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, aa, ab, ac, ad, ae, af, ag, ah,
        ai, aj, ak, al, am);
  } else if constexpr (requires { row.emplace_back(); }) {
    for (auto& element : row) each_field(element, visit);
  } else {
    visit(row);
  }
}

struct Dump {
  void operator()(const std::string& value) { text += value + '\n'; }
  void operator()(Time value) { (*this)(value.count()); }
  void operator()(std::optional<std::int32_t> value) { (*this)(value ? std::to_string(*value) : "none"); }
  template <class Row>
  void operator()(Id<Row> id) {
    (*this)(id.index());
  }
  template <class Number>
  void operator()(Number value) {
    (*this)(std::to_string(static_cast<std::int64_t>(value)));
  }
  std::string text;
};

std::string dump(Recording recording) {
  Dump visit;
  each_field(recording, visit);
  return visit.text;
}

// Gives any value to the fields that validity does not depend on.
struct Scramble {
  template <class Field>
  void operator()(Field& field) {
    if constexpr (std::is_same_v<Field, std::string>) {
      field.resize(random() % 8);
      for (char& c : field) c = static_cast<char>(random() % 4 == 0 ? 0 : random());
    } else if constexpr (std::is_same_v<Field, bool>) {
      field = random() % 2 == 0;
    } else if constexpr (std::is_integral_v<Field>) {
      field = static_cast<Field>(random());
    }
  }
  std::mt19937_64 random;
};

// Every table has rows, and the calls outnumber the writer's batch.
Trace busy_trace(int launches = 70) {
  Program p;
  const EventId event = p.event();
  const Location data = p.allocate(Memory::managed);
  p.notice(NoticeKind::launch_blocking);
  p.call("tic()", "tic();", [&] { p.read_clock("start = now();"); });
  p.open_range();
  p.set_device(1);
  for (int round = 0; round < launches; ++round) p.launch({.stream = p.stream(), .arguments = {writes(data)}});
  p.launch_graph(p.graph());
  p.join(p.spawn([&] { p.copy({data, p.allocate(Memory::pinned)}); }));
  p.record(event);
  p.elapsed(event, p.event());
  Trace trace = p.trace();
  trace.frames.back().language = Language::python;
  const CallId read(static_cast<std::size_t>(std::ranges::find(trace.calls, CallKind::clock_read, &Call::kind) -
                                             trace.calls.begin()));
  trace.graph_kernels.add({GraphId(0), ShapeId(0)});
  trace.migrations.add({MigrationKind::to_host, 1ms, 2ms, 4096});
  trace.debug_kernels.add({TextId(0)});
  trace.samples.add({ThreadId(0),
                     trace.sampled_stacks.add({trace.frames.front(), trace.sampled_stacks.add({trace.frames.back()})}),
                     5ms, 2ms});
  trace.quoted_files.add({"program.cu", 8});
  trace.source_files.add({"program.cu", 7});
  trace.subtractions.add({read, read, 1, 2, 3, true, false});
  trace.clock_uses.add({read, ReadUse::lost});
  const CallId launch(
      static_cast<std::size_t>(std::ranges::find(trace.calls, CallKind::launch, &Call::kind) - trace.calls.begin()));
  trace.conflicts.add({launch, launch, 64, true, false, true});
  trace.coverage.add({Aspect::host_accesses, 1ms, 2ms});
  trace.notices.add({NoticeKind::missed_entry, 3ms, 4, TextId(0)});
  return trace;
}

class KtFile : public testing::Test {
 protected:
  void SetUp() override {
    std::string folder = testing::TempDir() + "kerntime-XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    path = std::filesystem::path(folder) / "run.kt";
  }
  void TearDown() override { std::filesystem::remove_all(path.parent_path()); }

  [[nodiscard]] std::string bytes_of(const Recording& recording) const {
    std::filesystem::remove(path);
    write_kt(recording, path);
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
  }

  void store(std::string_view bytes) const {
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
  }

  void store_edited(const std::string& sql) const {
    store(bytes_of(sample));
    sqlite::Database(path, sqlite::Database::Mode::write).execute(sql);
  }

  [[nodiscard]] testing::AssertionResult refused(std::string_view cause) const {
    try {
      read_kt(path);
    } catch (const Error& error) {
      const std::string_view message = error.what();
      const bool clear = contains(message, path.native()) && contains(message, cause) && !contains(message, "\n");
      return testing::AssertionResult(clear) << message;
    }
    return testing::AssertionFailure() << "it was read";
  }

  std::filesystem::path path;
  Recording sample{.command = "./program", .processes = {busy_trace(2)}};
};

TEST_F(KtFile, KeepsEveryField) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    const Trace trace = busy_trace();
    Recording recording{.gaps = {Gap(), Gap()}, .processes = {trace, Trace(), trace}};
    Scramble scramble{std::mt19937_64(seed)};
    each_field(recording, scramble);
    recording.processes[0].launches = recording.processes[2].launches = trace.launches;
    for (Trace& process : recording.processes) {
      for (Launch& launch : process.launches) launch.in_structs = std::exchange(launch.arguments, seed % 2) - seed % 2;
      for (Graph& graph : process.graphs) graph.first_argument = seed, graph.arguments = seed + 1;
    }
    recording.processes[0].rank = seed;
    recording.processes[0].job_size = seed + 1;
    for (Trace& process : recording.processes) {
      for (Call& call : process.calls) call.flags %= 1U << kt::kFlagNames.size();
    }
    store(bytes_of(recording));
    EXPECT_TRUE(dump(read_kt(path)) == dump(recording)) << "seed " << seed;
  }
}

TEST_F(KtFile, ThatIsMissingOrEmptyIsRefused) {
  EXPECT_TRUE(refused("cannot read"));
  store("");
  EXPECT_TRUE(refused("empty"));
}

TEST_F(KtFile, OfAnotherProgramIsRefused) {
  store("{\"traceEvents\": []}");
  EXPECT_TRUE(refused("not a kerntime recording"));
  store(bytes_of(sample).replace(68, 4, "else"));  // SQLite's application id
  EXPECT_TRUE(refused("not a kerntime recording"));
}

TEST_F(KtFile, OfANewerVersionIsRefused) {
  store(bytes_of(sample).replace(63, 1, "\x7f"));  // the low byte of SQLite's user version
  EXPECT_TRUE(refused("newer"));
}

TEST_F(KtFile, WithTablesAndColumnsFromALaterReleaseReadsTheSame) {
  store_edited(
      "ALTER TABLE calls ADD COLUMN later INTEGER DEFAULT 7; CREATE TABLE more (process, id, value);"
      "INSERT INTO checksums VALUES ('calls.later', 1), ('more.value', 2);"
      "INSERT INTO enumerations VALUES ('calls.kind', 200, 'unused')");
  EXPECT_TRUE(dump(read_kt(path)) == dump(sample));
}

TEST_F(KtFile, FromBeforeATableOrColumnWasAddedGivesItsDefault) {
  sample.gaps.emplace_back();
  sample.processes[0].graphs[GraphId(0)].touches_host = false;
  store_edited(
      "DROP TABLE gaps; ALTER TABLE graphs DROP COLUMN touches_host;"
      "DELETE FROM checksums WHERE field LIKE 'gaps.%' OR field = 'graphs.touches_host'");
  sample.gaps.clear();
  sample.processes[0].graphs[GraphId(0)].touches_host = true;
  EXPECT_TRUE(dump(read_kt(path)) == dump(sample));
}

TEST_F(KtFile, ThatHasLostATableAColumnOrARowIsRefused) {
  for (const char* damage : {"DROP TABLE notices", "ALTER TABLE graphs DROP COLUMN empty", "DELETE FROM coverage",
                             "DELETE FROM checksums WHERE field = 'calls.flags'", "UPDATE calls SET flags = 1 << 40"}) {
    store_edited(damage);
    EXPECT_TRUE(refused("damaged")) << damage;
  }
}

TEST_F(KtFile, ThatUsesAKindOrFlagFromALaterReleaseAsksForOne) {
  store_edited("INSERT INTO enumerations VALUES ('calls.kind', 200, 'later'); UPDATE calls SET kind = 200");
  EXPECT_TRUE(refused("use a newer kerntime"));
  store_edited("INSERT INTO enumerations VALUES ('calls.flags', 1 << 40, 'later'); UPDATE calls SET flags = 1 << 40");
  EXPECT_TRUE(refused("use a newer kerntime"));
}

TEST_F(KtFile, CutShortIsRefused) {
  const std::string bytes = bytes_of(sample);
  for (const std::size_t length :
       {std::size_t{10}, std::size_t{72}, std::size_t{4096}, bytes.size() / 2, bytes.size() - 4096}) {
    store(bytes.substr(0, length));
    EXPECT_TRUE(refused("")) << length;
  }
}

TEST_F(KtFile, WithAFlippedBitIsRefusedOrReadsTheSame) {
  const std::string whole = bytes_of(sample);
  const std::string expected = dump(sample);
  std::mt19937 random(1);
  for (int flips = 0; flips < 300;) {
    const std::size_t at = random() % whole.size();
    if (whole[at] == 0) continue;  // most of a small file is unused
    ++flips;
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
    store(bytes);
    try {
      EXPECT_TRUE(dump(read_kt(path)) == expected) << "byte " << at;
    } catch (const Error&) {
      EXPECT_TRUE(refused("")) << "byte " << at;
    }
  }
}

TEST_F(KtFile, WithRowsThatBreakTheModelIsRefused) {
  const std::vector<void (*)(Trace&)> damages = {
      [](Trace& trace) { trace.calls.back().stream = trace.streams.end_id(); },
      [](Trace& trace) { trace.calls.back().thread = {}; },
      [](Trace& trace) { trace.calls.back().set_subject(trace.readings.end_id()); },
      [](Trace& trace) { trace.calls.back().enter = {}; },
      // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the damage
      [](Trace& trace) { trace.calls.back().kind = CallKind{200}; },
      [](Trace& trace) { trace.stacks.front().caller = StackId(0); },
      [](Trace& trace) { trace.sampled_stacks.front().caller = SampledStackId(1); },
      [](Trace& trace) { trace.samples.back().thread = {}; },
      [](Trace& trace) { trace.samples.back().stands_for = -1ms; },
      [](Trace& trace) { trace.migrations.back().end = {}; },
      [](Trace& trace) { ++trace.launches.back().arguments; },
      [](Trace& trace) { trace.activities.back().call = trace.calls.end_id(); },
  };
  for (std::size_t at = 0; at < damages.size(); ++at) {
    Recording damaged = sample;
    damages[at](damaged.processes[0]);
    store(bytes_of(damaged));
    EXPECT_TRUE(refused("damaged")) << at;
  }
}

}  // namespace
}  // namespace kerntime::test
