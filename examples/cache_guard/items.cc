#include "examples/cache_guard/items.h"

#include <cstddef>
#include <utility>

#include "tools/common/program.h"

namespace tamis::guard {

Items::Items(std::string path) : path_(std::move(path)) {
  sqlite3* db = nullptr;
  const int code = sqlite3_open_v2(path_.c_str(), &db, SQLITE_OPEN_READWRITE, nullptr);
  db_.reset(db);
  Expect(code, SQLITE_OK);
  sqlite3_busy_timeout(db, 60'000);
}

std::optional<std::string> Items::Get(std::string_view id) {
  std::optional<std::string> found;
  Query("SELECT value FROM items WHERE id = ?", {id}, [&](auto value) { found = value; });
  return found;
}

void Items::Put(std::string_view id, std::string_view value) {
  Query("INSERT INTO items(id, value) VALUES(?1, ?2) ON CONFLICT(id) DO UPDATE SET value = ?2",
        {id, value});
}

uint64_t Items::Count() {
  uint64_t count = 0;
  Query("SELECT count(*) FROM items", {},
        [&](auto text) { count = std::stoull(std::string(text)); });
  return count;
}

void Items::ForEachId(const std::function<void(std::string_view)>& use) {
  Query("SELECT id FROM items", {}, use);
}

Status Items::Exclusively(const std::function<Status()>& body) {
  Query("BEGIN IMMEDIATE");
  try {
    Status status = body();
    Query("COMMIT");
    return status;
  } catch (...) {
    sqlite3_exec(db_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Items::Query(const char* sql, std::initializer_list<std::string_view> arguments,
                  const std::function<void(std::string_view)>& use) {
  sqlite3_stmt* statement = nullptr;
  Expect(sqlite3_prepare_v2(db_.get(), sql, -1, &statement, nullptr), SQLITE_OK);
  const std::unique_ptr<sqlite3_stmt, Closer> owner(statement);
  for (int place = 1; const std::string_view text : arguments) {
    Expect(sqlite3_bind_text64(statement, place++, text.data(), text.size(), SQLITE_STATIC,
                               SQLITE_UTF8),
           SQLITE_OK);
  }
  int code = 0;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, 0));
    use({text, static_cast<size_t>(sqlite3_column_bytes(statement, 0))});
  }
  Expect(code, SQLITE_DONE);
}

void Items::Expect(int code, int wanted) const {
  if (code != wanted) throw tools::Failure(path_ + ": " + sqlite3_errmsg(db_.get()));
}

}  // namespace tamis::guard
