#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>

#include "base/error.hpp"
#include "formats/kt.hpp"
#include "formats/kt_migration.hpp"
#include "formats/kt_schema.hpp"
#include "formats/magic.hpp"
#include "formats/sqlite.hpp"
#include "trace/validate.hpp"

namespace kerntime {
namespace {

using Cell = std::optional<std::int64_t>;

void assign(Time& field, Cell value) { field = Time(value.value_or(0)); }
void assign(std::optional<std::int32_t>& field, Cell value) { field = value; }
template <class Row>
void assign(Id<Row>& field, Cell value) {
  field = value ? Id<Row>(static_cast<std::size_t>(*value)) : Id<Row>();
}
template <std::integral Number>
void assign(Number& field, Cell value) {
  field = static_cast<Number>(value.value_or(0));
}

// A kind or a flag that the file has a name for, and this kerntime has not.
class Newer : public Error {
 public:
  using Error::Error;
};

template <class Row>
std::size_t rows_of(const Trace& trace) {
  std::size_t count = 0;
  kt::tables(trace, [&]<class Other>(const char* /*name*/, const Table<Other>& rows) {
    if (std::is_same_v<Row, Other>) count = rows.size();
  });
  return count;
}

template <class Field>
bool dangles(const Trace& /*trace*/, const Field& /*field*/) {
  return false;
}
template <class Row>
bool dangles(const Trace& trace, Id<Row> id) {
  return !std::is_void_v<Row> && id && id.index() >= rows_of<Row>(trace);
}

void check_ids(const Trace& trace) {
  kt::tables(trace, [&](const char* table, const auto& rows) {
    for (const auto& row : rows) {
      kt::columns(row, [&](const char* column, const auto& field) {
        if (dangles(trace, field)) throw Error(fmt::format("{}.{} refers to a row that does not exist", table, column));
      });
    }
  });
}

class KtReader {
 public:
  KtReader(const std::filesystem::path& path, std::uint64_t version)
      : database_(path, sqlite::Database::Mode::read), version_(version) {}

  Recording read() {
    read_checksums();
    std::vector<Recording> runs;
    select("run", 0, runs);
    if (runs.size() != 1) throw Error("it does not describe one run");
    Recording& recording = runs.front();
    select("gaps", 0, recording.gaps);

    for (std::size_t process = 0; select("processes", process, recording.processes); ++process) {
      Trace& trace = recording.processes.back();
      kt::tables(trace, [&](const char* name, auto& rows) { select(name, process, rows); });
      check_ids(trace);
      validate(trace);
    }
    for (const auto& [table, cursor] : cursors_) {
      if (cursor.has_row) throw Error(fmt::format("a row of {} belongs to no process", table));
    }
    if (std::ranges::any_of(checksums_, [](const auto& each) { return each.second.differs(); }))
      throw Error("its contents do not match its checksum");
    kt::migrate(recording, version_);
    return std::move(recording);
  }

 private:
  struct Checked {
    Cell stored;
    std::optional<kt::Checksum> found;  // none for a column that is not read

    [[nodiscard]] bool differs() const { return found && stored != found->value(); }
  };

  // The rows of a table are in the order of their processes, so each is read once.
  struct Cursor {
    std::vector<kt::Checksum*> columns;  // the process, then the row's own. Null for one that the file lacks
    std::optional<sqlite::Statement> statement;
    bool has_row = false;
  };

  void read_checksums() {
    const bool has_one = version_ == 1;
    database_.require_columns(has_one ? "checksum" : "checksums", std::array{"value"});
    if (!has_one) database_.require_columns("checksums", std::array{"field"});
    sqlite::Statement row(database_, has_one ? "SELECT '', value FROM checksum" : "SELECT field, value FROM checksums");
    while (row.step()) checksums_[std::string(row.text(0))].stored = row.integer(1);
  }

  // Null if the file is older than the column.
  kt::Checksum* checksum_of(const char* table, const char* column, bool is_stored) {
    const std::string field = version_ == 1 ? "" : fmt::format("{}.{}", table, column);
    if (version_ == 1 ? !kt::is_in_version_1(table, column) : !is_stored && !checksums_.contains(field)) return nullptr;
    if (!is_stored) throw Error(fmt::format("its table {} stores no column called {}", table, column));
    std::optional<kt::Checksum>& found = checksums_[field].found;
    return found ? &*found : &found.emplace();
  }

  template <class Row>
  Cursor& cursor_of(const char* table) {
    const auto [entry, added] = cursors_.try_emplace(table);
    Cursor& cursor = entry->second;
    if (!added) return cursor;
    const auto stored = database_.stored_columns(table);
    std::vector<const char*> names = kt::column_names<Row>();
    names.insert(names.begin(), "process");
    std::erase_if(names, [&](const char* name) {
      return cursor.columns.emplace_back(checksum_of(table, name, stored.contains(name))) == nullptr;
    });
    if (cursor.columns.front() == nullptr) return cursor;
    cursor.statement.emplace(database_, fmt::format("SELECT {} FROM {} NOT INDEXED", fmt::join(names, ", "), table));
    cursor.has_row = cursor.statement->step();
    return cursor;
  }

  // Returns whether there were any rows.
  template <class Row>
  bool select(const char* table, std::size_t process, std::vector<Row>& rows) {
    Cursor& cursor = cursor_of<Row>(table);
    if (!cursor.statement) return false;
    sqlite::Statement& statement = *cursor.statement;
    const std::size_t before = rows.size();
    const Cell owner = static_cast<std::int64_t>(process);
    for (; cursor.has_row && statement.integer(0) == owner; cursor.has_row = statement.step()) {
      auto checksum = cursor.columns.begin();
      if (version_ != 1) (*checksum)->add(owner);
      int column = 1;
      kt::columns(rows.emplace_back(), [&]<class Field>(const char* name, Field& field) {
        if (*++checksum == nullptr) return;
        if constexpr (std::is_same_v<Field, std::string>) {
          field = statement.text(column++);
          (*checksum)->add(std::string_view(field));
        } else {
          const Cell value = statement.integer(column++);
          (*checksum)->add(value);
          if constexpr (std::is_enum_v<Field>) {
            if (!value || static_cast<std::uint64_t>(*value) >= kt::names(field).size()) refuse(table, name, value);
            field = static_cast<Field>(value.value_or(0));
          } else {
            assign(field, value);
          }
          if constexpr (std::is_same_v<Row, Call> && std::is_same_v<Field, decltype(Call::flags)>) check_flags(value);
        }
      });
    }
    return rows.size() != before;
  }

  void check_flags(Cell value) {
    const auto flags = static_cast<std::uint64_t>(value.value_or(0));
    if (flags >> kt::kFlagNames.size() != 0) refuse("calls", "flags", static_cast<std::int64_t>(std::bit_floor(flags)));
  }

  [[noreturn]] void refuse(const char* table, const char* column, Cell value) {
    database_.require_columns("enumerations", std::array{"field", "value"});
    const std::string field = fmt::format("{}.{}", table, column);
    sqlite::Statement named(database_, "SELECT 1 FROM enumerations WHERE field = ? AND value = ?");
    named.bind(field);
    named.bind(value);
    if (named.step()) throw Newer(field);
    throw Error("a row is of no known kind");
  }

  sqlite::Database database_;
  std::uint64_t version_;
  std::map<std::string_view, Cursor> cursors_;
  std::map<std::string, Checked> checksums_;
};

// Fields of SQLite's header.
constexpr std::size_t kVersionAt = 60;
constexpr std::size_t kApplicationAt = 68;

// Returns the format's version.
std::uint64_t check_header(const std::filesystem::path& path) {
  std::array<char, 72> header{};
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  file.read(header.data(), header.size());
  const std::string_view start(header.data(), static_cast<std::size_t>(file.gcount()));
  if (start.empty()) throw Error(fmt::format("{} is empty", path.string()));
  if (!is_kt_header(start)) {
    throw Error(fmt::format("{} is not a kerntime recording: make one with kerntime run -o FILE.kt", path.string()));
  }
  if (sqlite::header_field(start, kVersionAt) > kt::kVersion) {
    throw Error(fmt::format("{} has format version {}, and this kerntime reads up to {}: use a newer kerntime",
                            path.string(), sqlite::header_field(start, kVersionAt), kt::kVersion));
  }
  return sqlite::header_field(start, kVersionAt);
}

}  // namespace

bool is_kt_header(std::string_view start) {
  return start.starts_with(magic::kSqlite) && sqlite::header_field(start, kApplicationAt) == kt::kApplicationId;
}

Recording read_kt(const std::filesystem::path& path) {
  const std::uint64_t version = check_header(path);
  try {
    return KtReader(path, version).read();
  } catch (const Newer& field) {
    throw Error(fmt::format("{} has a value of {} that this kerntime does not know: use a newer kerntime",
                            path.string(), field.what()));
  } catch (const Error& error) {
    throw Error(fmt::format("{} is damaged: {}", path.string(), error.what()));
  }
}

}  // namespace kerntime
