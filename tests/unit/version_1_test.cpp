// The files in tests/version_1 stand for the recordings that users have kept. They are never made again.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <set>

#include "base/error.hpp"
#include "formats/kt.hpp"
#include "formats/kt_migration.hpp"
#include "formats/sqlite.hpp"
#include "program.hpp"

namespace kerntime::test {
namespace {

namespace fs = std::filesystem;
using sqlite::Database;

std::vector<std::string> answers(Database& database, const std::string& query) {
  std::vector<std::string> found;
  for (sqlite::Statement statement(database, query); statement.step();) found.emplace_back(statement.text(0));
  return found;
}

std::vector<std::string> rows(Database& database, const std::string& table, const auto& columns) {
  std::string query = "SELECT ''";
  for (const std::string& column : columns) query += " || ' ' || quote(" + column + ")";
  return answers(database, query + " FROM " + table);
}

TEST(VersionOne, EveryValueOfAKeptRecordingIsReadAndKeepsItsMeaning) {
  const fs::path again = fs::temp_directory_path() / ("version-1-test-" + std::to_string(getpid()));
  std::set<std::string> with_rows;
  for (const fs::path kept :
       {KERNTIME_VERSION_1 "/events.kt", KERNTIME_VERSION_1 "/graph.kt", KERNTIME_VERSION_1 "/python.kt"}) {
    write_kt(read_kt(kept), again);
    Database before(kept, Database::Mode::immutable);
    Database after(again, Database::Mode::immutable);
    EXPECT_THAT(answers(before, "PRAGMA user_version"), testing::ElementsAre("1"));
    for (const std::string& table : answers(before, "SELECT name FROM sqlite_master WHERE type = 'table'")) {
      SCOPED_TRACE(kept.filename().string() + ", " + table);
      const auto columns = before.stored_columns(table);
      const std::vector<std::string> stored = rows(before, table, columns);
      if (!stored.empty()) with_rows.insert(table);
      if (table == "enumerations") {
        EXPECT_THAT(rows(after, table, columns), testing::IsSupersetOf(stored));
      } else if (table != "checksum") {
        EXPECT_EQ(rows(after, table, columns), stored);
      }
    }
    remove(again);
  }
  EXPECT_EQ(with_rows.size(), 26U) << "together they use every table of version 1";
}

TEST(VersionOne, CallsThatItHadNoKindForBecomeOpaque) {
  Program p;
  const Step profile = p.other(CallKind::other);
  const Step version = p.other(CallKind::other);
  Recording recording{.processes = {p.trace()}};
  Trace& trace = recording.processes.front();
  trace.calls[profile.id].name = trace.texts.add({"cuProfilerStart"});
  trace.calls[version.id].name = trace.texts.add({"cuDriverGetVersion"});
  kt::migrate(recording, 1);
  EXPECT_EQ(trace.calls[profile.id].kind, CallKind::opaque);
  EXPECT_EQ(trace.calls[version.id].kind, CallKind::other);
}

TEST(VersionOne, AChangedValueIsNoticed) {
  const fs::path copy = fs::temp_directory_path() / ("version-1-copy-" + std::to_string(getpid()));
  fs::copy_file(KERNTIME_VERSION_1 "/events.kt", copy);
  Database(copy, Database::Mode::write).execute("UPDATE threads SET tid = tid + 1");
  EXPECT_THAT([&] { read_kt(copy); }, testing::ThrowsMessage<Error>(testing::HasSubstr("checksum")));
  remove(copy);
}

}  // namespace
}  // namespace kerntime::test
