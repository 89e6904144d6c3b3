#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tools/rows/input.h"

namespace tamis::tools {

// The lines of a text, each checked to be UTF-8 without a NUL. A long line waits in a temporary
// file until its end is seen, so one that is past the limit never fills memory.
class LineReader {
 public:
  LineReader(const std::string& path, const std::optional<std::string>& encoding, size_t max_size);

  // The next line, with the CR of a CRLF but without the LF or a byte order mark. It lasts until
  // the next call.
  std::optional<std::string_view> Next();
  // The next line that has more than spaces and tabs, without its CR.
  std::optional<std::string_view> NextFilled();

  // Shows `check` the first megabytes of a long line, so that it can refuse the line early.
  void OnLongLine(std::function<void(std::string_view beginning)> check) {
    check_long_line_ = std::move(check);
  }

  // Throw a Failure that names the input and the line.
  [[noreturn]] void Refuse(std::string_view cause) const { RefuseAt(number_, cause); }
  [[noreturn]] void RefuseAt(uint64_t line, std::string_view cause) const;

  uint64_t number() const { return number_; }  // of the last line, from one
  size_t max_size() const { return max_size_; }
  Input& input() { return input_; }
  const Input& input() const { return input_; }

 private:
  std::string_view TakePiece();
  std::string_view Gather(std::string_view beginning);
  void GatherThroughFile();
  void CheckIsNotBinary(std::string_view text) const;

  Input input_;
  std::optional<std::string> encoding_;
  size_t max_size_;
  std::function<void(std::string_view)> check_long_line_;
  std::string_view unread_;  // in the input's buffer
  bool line_ended_ = true;
  std::string gathered_;  // a line that spans pieces of the input
  uint64_t number_ = 0;
};

}  // namespace tamis::tools
