#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/rows/line_reader.h"

namespace tamis::tools {

// Cuts one JSON array or object into its elements, so that each can be parsed alone and a document
// of any size, even on one line, takes the memory of one. It follows only strings and brackets.
class JsonSplitter {
 public:
  explicit JsonSplitter(LineReader& lines) : lines_(lines) {}

  // The text of the next element, which lasts until the next call. A member of an object comes as
  // the array of its name and its value.
  std::optional<std::string_view> Next();

  uint64_t line() const { return line_; }  // where the element began
  bool member_is_array() const { return member_is_array_; }
  bool in_object() const { return closer_ == '}'; }

 private:
  std::optional<char> Peek();
  std::optional<char> PeekPastSpace();
  bool Open();
  void ReadElement();
  void Close();

  LineReader& lines_;
  std::string_view unread_;
  bool line_end_unread_ = false;
  char closer_ = '\0';  // the bracket that ends the document, once it has begun
  bool closed_ = false;
  std::string element_;
  uint64_t line_ = 0;
  bool member_is_array_ = false;
};

// Whether a text that begins with `head` is an array that cannot be a row of JSON Lines: one that
// goes on past its line, or, if `key_is_first`, whose first element could be no key.
bool BeginsArrayOfRows(std::string_view head, bool key_is_first);

}  // namespace tamis::tools
