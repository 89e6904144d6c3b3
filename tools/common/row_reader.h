#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tamis::tools {

struct Row {
  std::string_view key;
  std::string_view value;
  uint64_t line = 0;  // from one
};

// Reads text that has one key a line, with an optional value after the first tab. It drops a UTF-8
// byte order mark, the CR of a CRLF, and lines of nothing but spaces and tabs. All other bytes pass
// unchanged.
class RowReader {
 public:
  // A `path` of "-" is standard input. Throws a Failure if the file cannot be opened.
  explicit RowReader(const std::string& path);

  // The next row, whose views last until the next call, or nullopt at the end. A row that is not
  // text or is past a limit throws a Failure that names its line.
  std::optional<Row> Next();

  // The input, as messages call it.
  const std::string& name() const { return name_; }

 private:
  struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  bool ReadLine();
  bool Refill();
  void CheckIsText(std::string_view text) const;
  [[noreturn]] void Refuse(std::string_view cause) const;
  [[noreturn]] void FailToRead() const;

  std::string name_;
  std::unique_ptr<std::FILE, FileCloser> file_;
  std::vector<char> buffer_;
  std::string_view unread_;  // in buffer_
  std::string line_;
  uint64_t line_number_ = 0;
};

}  // namespace tamis::tools
