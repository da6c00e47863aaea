#include "formats/sqlite.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"

namespace kerntime::sqlite {
namespace {

std::string immutable_uri(const std::filesystem::path& path) {
  std::string uri = "file://";
  for (const char c : path.native()) uri += c == '%' ? "%25" : c == '?' ? "%3F" : c == '#' ? "%23" : std::string(1, c);
  return uri + "?immutable=1";
}

}  // namespace

std::uint64_t header_field(std::string_view header, std::size_t at, std::size_t bytes) {
  std::uint64_t number = 0;
  for (const char byte : header.substr(std::min(at, header.size()), bytes))
    number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

Database::Database(const std::filesystem::path& path, Mode mode) {
  sqlite3* opened = nullptr;
  const int access = mode == Mode::write ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  // An absolute path cannot be mistaken for a URI or for ":memory:".
  const std::string name = mode == Mode::immutable ? immutable_uri(absolute(path)) : absolute(path).native();
  const int result = sqlite3_open_v2(name.c_str(), &opened, access | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, nullptr);
  handle_.reset(opened);
  if (result != SQLITE_OK) fail();
  std::error_code ignored;
  if (mode != Mode::write) distrust(is_regular_file(path, ignored) ? file_size(path) : 0);
}

// A view or a virtual table could work for ever, and a table whose pages are its own children has
// rows without end. A unit of work is one of SQLite's instructions, or a byte of text.
void Database::distrust(std::uintmax_t file_bytes) {
  constexpr std::int64_t kWorkForEachByte = 16, kLeastWork = 1'000'000;
  constexpr int kStep = 1000;
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_drop_modules(handle(), nullptr);
  sqlite3_limit(handle(), SQLITE_LIMIT_LENGTH, limits::kDatabaseValue);
  work_left_ = kLeastWork + kWorkForEachByte * static_cast<std::int64_t>(file_bytes);
  const auto is_spent = [](void* left) { return (*static_cast<std::int64_t*>(left) -= kStep) < 0 ? 1 : 0; };
  sqlite3_progress_handler(handle(), kStep, is_spent, &work_left_);
}

std::set<std::string, std::less<>> Database::stored_columns(const std::string& table) {
  std::set<std::string, std::less<>> names;
  for (Statement info(*this, "pragma table_info(" + table + ")"); info.step();) names.emplace(info.text(1));
  return names;
}

void Database::require_columns(const std::string& table, std::span<const char* const> names) {
  const auto stored = stored_columns(table);
  if (stored.empty()) throw Error("it has no table called " + table);
  for (const char* name : names) {
    if (!stored.contains(name)) throw Error("its table " + table + " stores no column called " + name);
  }
}

void Database::charge(std::int64_t work) {
  if ((work_left_ -= work) < 0) fail();
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

void Database::fail() const {
  if (work_left_ < 0) throw Error("it gives far more data than a file of its size can hold");
  if (sqlite3_errcode(handle()) == SQLITE_TOOBIG) throw Error("it holds a single value of more than 16 MiB");
  const std::string message = sqlite3_errmsg(handle());
  throw Error(message.substr(0, message.find('\n')));
}

Statement::Statement(Database& database, const std::string& sql) : database_(database) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(database.handle(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) database.fail();
  handle_.reset(prepared);
}

void Statement::bind(std::optional<std::int64_t> value) {
  ++bound_;
  const int result =
      value ? sqlite3_bind_int64(handle_.get(), bound_, *value) : sqlite3_bind_null(handle_.get(), bound_);
  if (result != SQLITE_OK) database_.fail();
}

void Statement::bind(std::string_view value) {
  const char* text = value.empty() ? "" : value.data();
  if (sqlite3_bind_text64(handle_.get(), ++bound_, text, value.size(), nullptr, SQLITE_UTF8) != SQLITE_OK) {
    database_.fail();
  }
}

bool Statement::step() {
  const int result = sqlite3_step(handle_.get());
  if (result == SQLITE_ROW) return true;
  if (result != SQLITE_DONE) database_.fail();
  sqlite3_reset(handle_.get());
  bound_ = 0;
  return false;
}

std::optional<std::int64_t> Statement::integer(int column) const {
  sqlite3_value* value = sqlite3_column_value(handle_.get(), column);
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return std::nullopt;
  if (type == SQLITE_TEXT || type == SQLITE_BLOB) database_.charge(sqlite3_value_bytes(value));
  return sqlite3_value_int64(value);
}

std::string_view Statement::text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  if (text == nullptr) return {};
  const int bytes = sqlite3_column_bytes(handle_.get(), column);
  database_.charge(bytes);
  return {text, static_cast<std::size_t>(bytes)};
}

}  // namespace kerntime::sqlite
