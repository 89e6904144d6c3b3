#include "tools/common/row_reader.h"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>

#include "tamis/options.h"
#include "tools/common/program.h"

namespace tamis::tools {
namespace {

constexpr size_t kBufferSize = size_t{64} << 10;
constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
// A longer line has its key or its value past the limit, whatever the rest of it holds.
constexpr size_t kMaxLineSize = kUtf8Mark.size() + kMaxKeySize + kMaxValueSize + sizeof("\t\r");

}  // namespace

RowReader::RowReader(const std::string& path)
    : name_(path == "-" ? "standard input" : path), buffer_(kBufferSize) {
  file_.reset(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
  if (file_ == nullptr) FailToRead();
}

std::optional<Row> RowReader::Next() {
  while (ReadLine()) {
    std::string_view text = line_;
    if (line_number_ == 1 && text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
    if (text.ends_with('\r')) text.remove_suffix(1);
    CheckIsText(text);

    const size_t tab = text.find('\t');
    const Row row{.key = text.substr(0, tab),
                  .value = tab == std::string_view::npos ? "" : text.substr(tab + 1),
                  .line = line_number_};
    if (row.key.size() > kMaxKeySize) {
      Refuse(fmt::format("the key is longer than the limit of {} bytes", kMaxKeySize));
    }
    if (row.value.size() > kMaxValueSize) {
      Refuse(fmt::format("the value is longer than the limit of {} bytes", kMaxValueSize));
    }
    if (text.find_first_not_of(" \t") != std::string_view::npos) return row;
  }
  return std::nullopt;
}

// Gives up on a line once it is sure to be refused, so that endless input cannot exhaust memory.
bool RowReader::ReadLine() {
  line_.clear();
  ++line_number_;
  while (line_.size() <= kMaxLineSize) {
    if (unread_.empty() && !Refill()) return !line_.empty();
    const size_t end = unread_.find('\n');
    line_.append(unread_.substr(0, end));
    if (end != std::string_view::npos) {
      unread_.remove_prefix(end + 1);
      break;
    }
    unread_ = {};
  }
  return true;
}

bool RowReader::Refill() {
  if (std::feof(file_.get()) != 0) return false;
  const size_t size = std::fread(buffer_.data(), 1, buffer_.size(), file_.get());
  if (std::ferror(file_.get()) != 0) FailToRead();
  unread_ = std::string_view(buffer_.data(), size);
  return size > 0;
}

// Each of these would otherwise load without complaint, as keys that nobody could look up.
void RowReader::CheckIsText(std::string_view text) const {
  if (line_number_ == 1 && (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))) {
    Refuse("the text is UTF-16; save it as UTF-8");
  }
  if (text.find('\0') != std::string_view::npos) {
    Refuse("a NUL byte, as in UTF-16 or binary data; save the text as UTF-8");
  }
  if (text.find('\r') != std::string_view::npos) {
    Refuse("a carriage return inside the line; end lines with LF or CRLF");
  }
}

void RowReader::Refuse(std::string_view cause) const {
  throw Failure(fmt::format("{}, line {}: {}", name_, line_number_, cause));
}

void RowReader::FailToRead() const {
  throw Failure(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
}

}  // namespace tamis::tools
