#pragma once

#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "tools/common/json.h"
#include "tools/common/text.h"

namespace tamis::tools {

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
  // As one line.
  void WriteJson(const Json& json);
  void Flush();

  bool terminal() const { return terminal_; }
  // True for a regular file: only then can the output not end up on the screen, under a progress
  // bar.
  bool to_file() const { return to_file_; }
  // True once the other end of the pipe is closed. Output is dropped from then on.
  bool reader_left() const { return reader_left_; }

 private:
  void OnWriteError();

  bool terminal_;
  bool to_file_ = false;
  bool reader_left_ = false;
};

}  // namespace tamis::tools
