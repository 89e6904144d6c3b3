#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace tamis::tools {

// `bytes` with control characters as \t, \n, \r or \xNN and backslashes doubled, so that it stays
// on one line and cannot command a terminal.
std::string Escape(std::string_view bytes);

// "1 file", "2 files".
std::string Count(uint64_t count, std::string_view noun);

// Standard output. A failed write throws, unless the cause is that the reader has left.
class Output {
 public:
  Output();

  template <class... Args>
  void Print(fmt::format_string<Args...> format, Args&&... args) {
    Write(fmt::format(format, std::forward<Args>(args)...));
  }
  void Write(std::string_view text);
  // A key or a value: escaped for a terminal, exact for anything else.
  void WriteData(std::string_view bytes);
  void Flush();

  // True once the other end of the pipe is closed. Output is dropped from then on.
  bool reader_left() const { return reader_left_; }

 private:
  void OnWriteError();

  bool terminal_;
  bool reader_left_ = false;
};

}  // namespace tamis::tools
