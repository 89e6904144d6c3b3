#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tools/common/program.h"
#include "tools/rows/input.h"
#include "tools/rows/input_options.h"

namespace tamis::tools {

// A row that is malformed, in a way that leaves the rows after it readable.
class BadRow : public Failure {
 public:
  using Failure::Failure;
};

// The lines of a text, each checked to be UTF-8 without a NUL. A long line waits in a temporary
// file until its end is seen, so one that is past the limit never fills memory.
//
// An LF ends a line. So does a lone CR, if the text has one and no LF in its first 64 KiB.
class LineReader {
 public:
  // `options` must outlive it.
  LineReader(const std::string& path, const InputOptions& options);

  // Settles, before the first line, whether a lone CR ends one.
  void SetCrEndsLines(bool ends) { cr_ends_lines_ = ends; }
  // The beginning of the text: up to its first LF at least, or else 64 KiB. Only before any line.
  std::string_view Peek();

  // The next line, without the character that ends it or the text's byte order mark. It has the CR
  // of a CRLF unless a CR ends lines. It lasts until the next call.
  std::optional<std::string_view> Next();
  // The next line that has more than spaces and tabs, without its CR.
  std::optional<std::string_view> NextFilled();
  // As Next, but a line may come in several pieces, which are not checked.
  std::optional<std::string_view> NextPiece();
  // Refuses what is not UTF-8, or has a NUL.
  void CheckIsText(std::string_view text) const;
  // For a line that begins a row: drops a byte order mark under --joined, and otherwise warns of
  // it.
  std::string_view WithoutJoint(std::string_view line);
  // Frees the last line, if it was a long one.
  void Release();

  // Shows `check` the first megabytes of a long line, so that it can refuse the line early.
  void OnLongLine(std::function<void(std::string_view beginning)> check) {
    check_long_line_ = std::move(check);
  }

  // These throw a Failure that names the input and the line.
  [[noreturn]] void Refuse(std::string_view cause) const { RefuseAt(number_, cause); }
  [[noreturn]] void RefuseAt(uint64_t line, std::string_view cause) const;
  // The same with a BadRow.
  [[noreturn]] void RejectRow(uint64_t line, std::string_view cause) const;
  // Says nothing under --no-warnings.
  void WarnAt(uint64_t line, std::string_view doubt) const;

  uint64_t number() const { return number_; }  // of the last line, from one
  // What ended the last line or piece: an LF, a CR, or a NUL for neither.
  char ending() const { return ending_; }
  // Whether the line before the last ended in a CR, and an LF after that was passed over.
  bool follows_crlf() const { return follows_crlf_; }
  size_t max_size() const { return MaxRowText(options_.hex); }
  Input& input() { return input_; }
  const Input& input() const { return input_; }

 private:
  std::string_view TakePiece();
  std::string_view Gather(std::string_view beginning);
  void GatherThroughFile();
  void CheckIsNotBinary(std::string_view text) const;
  std::string Place(uint64_t line, std::string_view text) const;

  const InputOptions& options_;
  Input input_;
  std::function<void(std::string_view)> check_long_line_;
  std::optional<bool> cr_ends_lines_;
  std::string head_;         // what Peek has read
  std::string_view unread_;  // in that, or in the input's buffer
  char ending_ = '\n';
  bool follows_crlf_ = false;
  std::string gathered_;  // a line that spans pieces of the input
  uint64_t number_ = 0;
  bool warned_of_joint_ = false;
};

}  // namespace tamis::tools
