#include "formats/nsys/tables.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/error.hpp"

namespace kerntime::nsys {
namespace {

// SQLite's header has the size of a page at byte 16 and their number at byte 28, both big-endian.
bool is_cut_short(const std::filesystem::path& path) {
  std::array<char, 32> header{};
  std::ifstream(path, std::ios::binary).read(header.data(), header.size());
  const std::uint64_t page_bytes = sqlite::header_field({header.data(), header.size()}, 16, 2);
  const std::uint64_t pages = sqlite::header_field({header.data(), header.size()}, 28);
  std::error_code ignored;
  return file_size(path, ignored) < (page_bytes == 1 ? 65536 : page_bytes) * pages;
}

constexpr const char* kLookUp = "select value from StringIds where id = ?";

}  // namespace

Tables::Tables(const std::filesystem::path& path, Source& source)
    : database_(path, sqlite::Database::Mode::immutable), source_(source) {
  source.cut_short = is_cut_short(path);
  if (source.cut_short) database_.execute("pragma writable_schema = on");  // or SQLite would refuse all of it
  try {
    for (sqlite::Statement names(database_, "select name from sqlite_master where type = 'table'"); names.step();) {
      names_.emplace(names.text(0));
    }
  } catch (const Error& error) {
    if (!source.cut_short) throw Error(fmt::format("it is damaged: {}", error.what()));
    if (!has("StringIds")) throw Error("it is cut short, and its list of tables is lost");
  }
  if (!has("StringIds")) throw NotATrace("it is a SQLite database, but not from kerntime or Nsight Systems");
  database_.require_columns("StringIds", std::array{"id", "value"});
  lookup_.emplace(database_, kLookUp);
}

void Tables::each_row(const std::string& table, std::initializer_list<std::string_view> columns,
                      const std::function<void(Row&)>& visit) {
  if (!has(table)) return;
  try {
    const auto present = database_.stored_columns(table);
    std::vector<std::string> wanted;
    for (const std::string_view column : columns) {
      wanted.push_back(present.contains(column) ? fmt::format("\"{}\"", column) : "null");
    }
    sqlite::Statement rows(database_, fmt::format("select {} from {}", fmt::join(wanted, ", "), table));
    while (rows.step()) visit(rows);
  } catch (const Error& error) {
    if (!source_.cut_short) throw Error(fmt::format("its table {} is damaged: {}", table, error.what()));
    ++source_.broken_tables;
  }
}

const std::string& Tables::string(std::optional<std::int64_t> id) {
  const auto [entry, added] = strings_.try_emplace(id.value_or(-1));
  if (!added || !id) return entry->second;
  try {
    for (lookup_->bind(id); lookup_->step();) entry->second = lookup_->text(0);
  } catch (const Error&) {
    if (!source_.cut_short) throw;
    lookup_.emplace(database_, kLookUp);
  }
  return entry->second;
}

}  // namespace kerntime::nsys
