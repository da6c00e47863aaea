#include <fmt/format.h>

#include <map>
#include <span>

#include "formats/kt.hpp"
#include "formats/kt_schema.hpp"
#include "formats/sqlite.hpp"

namespace kerntime {
namespace {

using Cell = std::optional<std::int64_t>;

std::string_view cell(const std::string& text) { return text; }
Cell cell(Time time) { return time.count(); }
Cell cell(std::optional<std::int32_t> number) { return number; }
template <class Row>
Cell cell(Id<Row> id) {
  return id ? Cell(id.index()) : std::nullopt;
}
template <class Number>
requires std::is_scalar_v<Number> Cell cell(Number number) { return static_cast<std::int64_t>(number); }

constexpr const char* kViews = R"(
CREATE VIEW frame_list AS
  SELECT f.process, f.id, fn.value AS function, file.value AS file, nullif(f.line, 0) AS line, path.value AS module
  FROM frames f
  LEFT JOIN texts fn ON (fn.process, fn.id) = (f.process, f.function)
  LEFT JOIN texts file ON (file.process, file.id) = (f.process, f.file)
  LEFT JOIN modules m ON (m.process, m.id) = (f.process, f.module)
  LEFT JOIN texts path ON (path.process, path.id) = (m.process, m.path);
CREATE VIEW stack_list AS
  WITH RECURSIVE walk(process, stack, depth, frame, caller) AS (
    SELECT process, id, 0, frame, caller FROM stacks
    UNION ALL
    SELECT w.process, w.stack, w.depth + 1, s.frame, s.caller
    FROM walk w JOIN stacks s ON (s.process, s.id) = (w.process, w.caller))
  SELECT w.process, w.stack, w.depth, f.function, f.file, f.line, f.module
  FROM walk w JOIN frame_list f ON (f.process, f.id) = (w.process, w.frame);
CREATE VIEW call_list AS
  SELECT c.process, c.id, t.tid, k.name AS kind, n.value AS name, c.stream, c.result, c.enter_ns, c.exit_ns, c.stack
  FROM calls c
  JOIN threads t ON (t.process, t.id) = (c.process, c.thread)
  JOIN enumerations k ON (k.field, k.value) = ('calls.kind', c.kind)
  LEFT JOIN texts n ON (n.process, n.id) = (c.process, c.name);
CREATE VIEW kernel_list AS
  SELECT a.process, a.call, n.value AS name, s.grid_x, s.grid_y, s.grid_z, s.block_x, s.block_y, s.block_z,
         a.device, a.start_ns, a.end_ns, a.end_ns - a.start_ns AS duration_ns
  FROM activities a
  JOIN shapes s ON (s.process, s.id) = (a.process, a.shape)
  LEFT JOIN texts n ON (n.process, n.id) = (s.process, s.kernel);
)";

class Writer {
 public:
  explicit Writer(const std::filesystem::path& path) : database_(path, sqlite::Database::Mode::write) {}

  void write(const Recording& recording) {
    // The file replaces its target only once it is whole, so a journal would protect nothing.
    database_.execute(fmt::format(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA application_id = {}; PRAGMA user_version = {};"
        "BEGIN; CREATE TABLE enumerations (field TEXT, value INTEGER, name TEXT); "
        "CREATE TABLE checksums (field TEXT, value INTEGER);",
        kt::kApplicationId, kt::kVersion));
    create<Recording>("run");
    create<Gap>("gaps");
    create<Trace>("processes");
    const Trace empty;
    kt::tables(empty, [&]<class Row>(const char* name, const Table<Row>& /*rows*/) { create<Row>(name); });
    database_.execute(kViews);
    for (std::uint64_t bit = 0; const std::string_view word : kt::kFlagNames) {
      database_.execute(fmt::format("INSERT INTO enumerations VALUES ('calls.flags', {}, '{}')", 1ULL << bit++, word));
    }

    insert("run", std::span(&recording, 1), 0);
    insert("gaps", std::span(recording.gaps), 0);
    for (std::size_t process = 0; process < recording.processes.size(); ++process) {
      const Trace& trace = recording.processes[process];
      insert("processes", std::span(&trace, 1), process);
      kt::tables(trace, [&]<class Row>(const char* name, const Table<Row>& rows) {
        insert(name, std::span<const Row>(rows), process);
      });
    }
    for (const auto& [name, table] : tables_) {
      for (const Column& column : table.columns) {
        database_.execute(
            fmt::format("INSERT INTO checksums VALUES ('{}.{}', {})", name, column.name, column.checksum.value()));
      }
    }
    database_.execute("COMMIT");
  }

 private:
  // Many rows to a statement: about four times as fast as one.
  static constexpr std::array<std::size_t, 2> kBatches = {64, 1};

  struct Column {
    const char* name;
    kt::Checksum checksum;
  };
  struct Filling {
    std::vector<Column> columns = {{"process"}};
    std::array<std::optional<sqlite::Statement>, kBatches.size()> inserts;
  };

  template <class Row>
  void create(const char* table) {
    std::string columns;
    std::string enumerations;
    const Row row;
    kt::columns(row, [&]<class Field>(const char* name, const Field& field) {
      tables_[table].columns.push_back({name});
      columns += fmt::format(", {} {}", name, std::is_same_v<Field, std::string> ? "TEXT" : "INTEGER");
      if constexpr (std::is_enum_v<Field>) {
        for (int value = 0; const std::string_view word : kt::names(field)) {
          enumerations +=
              fmt::format("INSERT INTO enumerations VALUES ('{}.{}', {}, '{}');", table, name, value++, word);
        }
      }
    });
    database_.execute(fmt::format("CREATE TABLE {} (process INTEGER, id INTEGER{}); {}", table, columns, enumerations));
  }

  sqlite::Statement& insert_of(const char* table, std::size_t batch) {
    Filling& filling = tables_[table];
    std::optional<sqlite::Statement>& statement = filling.inserts.at(batch);
    if (statement) return *statement;
    const std::string row = fmt::format("(?1, {})", fmt::join(std::vector(filling.columns.size(), '?'), ", "));
    return statement.emplace(database_, fmt::format("INSERT INTO {} VALUES {}", table,
                                                    fmt::join(std::vector(kBatches.at(batch), row), ", ")));
  }

  template <class Row>
  void insert(const char* table, std::span<const Row> rows, std::size_t process) {
    std::vector<Column>& columns = tables_[table].columns;
    std::size_t next = 0;
    for (std::size_t batch = 0; batch < kBatches.size(); ++batch) {
      while (rows.size() - next >= kBatches.at(batch)) {
        sqlite::Statement& statement = insert_of(table, batch);
        statement.bind(cell(process));
        for (const std::size_t end = next + kBatches.at(batch); next < end; ++next) {
          statement.bind(cell(next));
          auto column = columns.begin();
          column->checksum.add(cell(process));
          kt::columns(rows[next], [&](const char* /*name*/, const auto& field) {
            statement.bind(cell(field));
            (++column)->checksum.add(cell(field));
          });
        }
        statement.step();
      }
    }
  }

  sqlite::Database database_;
  std::map<std::string_view, Filling> tables_;
};

}  // namespace

void write_kt(const Recording& recording, const std::filesystem::path& path) { Writer(path).write(recording); }

}  // namespace kerntime
