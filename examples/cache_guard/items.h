#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <sqlite3.h>

#include "tamis/status.h"

namespace tamis::guard {

// The table items(id TEXT PRIMARY KEY, value) of a SQLite database. An error is thrown.
class Items {
 public:
  explicit Items(std::string path);

  std::optional<std::string> Get(std::string_view id);
  void Put(std::string_view id, std::string_view value);
  uint64_t Count();
  void ForEachId(const std::function<void(std::string_view)>& use);

  // Runs `body` as one transaction, while no other process can write. Returns its status.
  Status Exclusively(const std::function<Status()>& body);

 private:
  struct Closer {
    void operator()(sqlite3* db) const { sqlite3_close(db); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };

  // `use` is given the first column of each row.
  void Query(const char* sql, std::initializer_list<std::string_view> arguments = {},
             const std::function<void(std::string_view)>& use = nullptr);
  void Expect(int code, int wanted) const;

  std::string path_;
  std::unique_ptr<sqlite3, Closer> db_;
};

}  // namespace tamis::guard
