#include "tools/rows/json_splitter.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include <fmt/format.h>

namespace tamis::tools {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

std::string_view TrimJson(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kJsonSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kJsonSpace) + 1);
}

}  // namespace

std::optional<std::string_view> JsonSplitter::Next() {
  if (closer_ == '\0' && !Open()) return std::nullopt;
  if (closed_) return std::nullopt;
  ReadElement();
  lines_.CheckIsText(element_);
  if (element_.empty()) lines_.Refuse("not valid JSON: an element is missing");
  if (Peek() == closer_) {
    Close();
  } else {
    unread_.remove_prefix(1);
  }
  return TrimJson(element_);
}

std::optional<char> JsonSplitter::Peek() {
  while (unread_.empty()) {
    if (std::exchange(line_end_unread_, false)) {
      unread_ = "\n";
    } else if (const std::optional<std::string_view> piece = lines_.NextPiece()) {
      unread_ = *piece;
      line_end_unread_ = lines_.ending() != '\0';
    } else {
      return std::nullopt;
    }
  }
  return unread_.front();
}

std::optional<char> JsonSplitter::PeekPastSpace() {
  while (Peek() && kJsonSpace.find(unread_.front()) != std::string_view::npos)
    unread_.remove_prefix(1);
  return Peek();
}

// False if the text is blank.
bool JsonSplitter::Open() {
  const std::optional<char> first = PeekPastSpace();
  if (!first) return false;
  if (first != '[' && first != '{') {
    lines_.CheckIsText(unread_.substr(0, unread_.find(' ')));
    lines_.Refuse("the text is not a JSON array or object");
  }
  closer_ = first == '[' ? ']' : '}';
  unread_.remove_prefix(1);
  if (PeekPastSpace() == closer_) Close();
  return true;
}

// Stops before the comma or the bracket that ends the element.
void JsonSplitter::ReadElement() {
  bool wants_colon = in_object();
  const bool named = PeekPastSpace() == '"';
  line_ = lines_.number();
  element_ = in_object() ? "[" : "";
  member_is_array_ = false;
  size_t depth = 0;
  bool in_string = false;
  bool escaped = false;
  for (;; unread_.remove_prefix(1)) {
    if (unread_.empty() && !Peek()) {
      lines_.CheckIsText(element_);
      lines_.RefuseAt(line_, "not valid JSON: the text ends too soon");
    }
    char next = unread_.front();
    if (in_string) {
      in_string = escaped || next != '"';
      escaped = !escaped && next == '\\';
    } else if (depth == 0 && (next == ',' || next == closer_)) {
      break;
    } else if (next == '"') {
      in_string = true;
    } else if (next == '[' || next == '{') {
      if (depth++ == 0 && next == '[') member_is_array_ = in_object();
    } else if (next == ']' || next == '}') {
      if (depth-- == 0) lines_.Refuse("not valid JSON: a bracket closes nothing");
    } else if (next == ':' && depth == 0 && std::exchange(wants_colon, false)) {
      next = ',';
    }
    if (element_.size() == lines_.max_size()) {
      lines_.RefuseAt(line_, fmt::format("the element is longer than the limit of {} bytes",
                                         lines_.max_size()));
    }
    element_ += next;
  }
  if (!in_object()) return;
  if (!named || wants_colon) lines_.RefuseAt(line_, "not valid JSON: a member has no name");
  element_ += ']';
}

void JsonSplitter::Close() {
  unread_.remove_prefix(1);
  closed_ = true;
  if (PeekPastSpace()) {
    lines_.Refuse("text follows the end of the JSON; for a row on each line, use --format jsonl");
  }
}

bool BeginsArrayOfRows(std::string_view head, bool key_is_first) {
  if (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  head.remove_prefix(std::min(head.find_first_not_of(kJsonSpace), head.size()));
  if (!head.starts_with('[')) return false;
  if (key_is_first && TrimJson(head.substr(1)).find_first_of("[]{") == 0) return true;
  const size_t line_end = head.find_first_of("\r\n");
  return line_end != std::string_view::npos && !TrimJson(head.substr(0, line_end)).ends_with(']');
}

}  // namespace tamis::tools
