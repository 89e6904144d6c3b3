#include "tools/rows/record_reader.h"

#include <optional>

#include <fmt/format.h>

#include "tools/rows/row_parser.h"

namespace tamis::tools {
namespace {

std::string DelimiterArgument(char delimiter) {
  return delimiter == '\t' ? "tab" : fmt::format("'{}'", delimiter);
}

// The first of `characters` that stands outside quotes.
std::optional<char> FirstUnquoted(std::string_view line, std::string_view characters) {
  bool quoted = false;
  for (const char character : line) {
    if (character == '"') quoted = !quoted;
    if (!quoted && characters.find(character) != std::string_view::npos) return character;
  }
  return std::nullopt;
}

}  // namespace

RecordReader::RecordReader(LineReader& lines, char delimiter, bool chosen)
    : lines_(lines), delimiter_(delimiter), delimiter_trusted_(chosen) {
  csv_init(&parser_, CSV_STRICT | CSV_EMPTY_IS_NULL);
  // It would trim spaces, and grow its buffer by 128 bytes at a time.
  csv_set_space_func(&parser_, [](unsigned char) { return 0; });
  csv_set_blk_size(&parser_, size_t{1} << 20);
}

RecordReader::~RecordReader() { csv_free(&parser_); }

void RecordReader::AllowSpacesAroundQuotes() {
  csv_set_space_func(&parser_, [](unsigned char character) { return int{character == ' '}; });
}

bool RecordReader::Next() {
  while (ReadRecord()) {
    if (filled_size_ > 0) return true;
  }
  return false;
}

std::string_view RecordReader::field(size_t index) const {
  return std::string_view(text_).substr(fields_[index].begin, fields_[index].size);
}

void RecordReader::TrustDelimiter() {
  delimiter_trusted_ = true;
  delimiter_advice_.clear();
}

bool RecordReader::IsInFirstField(std::string_view beginning) const {
  return !in_record_ && beginning.find(delimiter_) == std::string_view::npos;
}

bool RecordReader::ReadRecord() {
  text_.clear();
  fields_.clear();
  filled_size_ = 0;
  size_t size = 0;
  while (const std::optional<std::string_view> line = lines_.Next()) {
    if (!in_record_ && !BeginRecord(*line)) continue;
    size += line->size();
    if (size++ > lines_.max_size()) {
      lines_.RefuseAt(line_, fmt::format("a quote opens here and is not closed within {} bytes",
                                         lines_.max_size()));
    }
    Parse(*line);
    Parse("\n");
    if (!in_record_) return true;
  }
  if (in_record_) lines_.RefuseAt(line_, "a quote opens here and is never closed");
  return false;
}

// False if the line holds no record.
bool RecordReader::BeginRecord(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.find_first_not_of(" \t\r") == std::string_view::npos) return false;
  if (lines_.number() == 1 && line.size() == kExcelDelimiterLine.size() + 1 &&
      line.starts_with(kExcelDelimiterLine)) {
    if (!delimiter_trusted_) delimiter_ = line.back();
    TrustDelimiter();
    return false;
  }
  if (!delimiter_trusted_ && delimiter_advice_.empty()) WatchDelimiter(line);

  // Most programs that write TSV quote nothing, so there a quote is text unless some field of the
  // line begins with one. No line has a NUL.
  const bool quoting =
      delimiter_ != '\t' || line.starts_with('"') || line.find("\t\"") != std::string_view::npos;
  csv_set_quote(&parser_, quoting ? '"' : '\0');
  csv_set_delim(&parser_, static_cast<unsigned char>(delimiter_));
  line_ = lines_.number();
  in_record_ = true;
  return true;
}

void RecordReader::WatchDelimiter(std::string_view line) {
  const bool has_delimiter = line.find(delimiter_) != std::string_view::npos;
  // A file with semicolons often has commas too, in its numbers.
  if (has_delimiter && delimiter_ == '\t') return;
  const std::optional<char> first = FirstUnquoted(line, has_delimiter ? ",;\t" : ",;\t|");
  if (!first || first == delimiter_) return;
  delimiter_advice_ = fmt::format(
      "; add --delimiter {} if that separates the columns, or else "
      "--delimiter {}",
      DelimiterArgument(*first), DelimiterArgument(delimiter_));
}

void RecordReader::Parse(std::string_view text) {
  const auto on_field = [](void* data, size_t size, void* self) {
    static_cast<RecordReader*>(self)->AddField(static_cast<const char*>(data), size);
  };
  const auto on_record = [](int, void* self) {
    static_cast<RecordReader*>(self)->in_record_ = false;
  };
  const size_t parsed = csv_parse(&parser_, text.data(), text.size(), on_field, on_record, this);
  if (field_after_record_) RefuseCarriageReturn(lines_);
  if (fields_.size() > kMaxFields) {
    lines_.Refuse(fmt::format("the row has more than the limit of {} columns", kMaxFields));
  }
  if (parsed == text.size()) return;
  if (csv_error(&parser_) != CSV_EPARSE) lines_.Refuse(csv_strerror(csv_error(&parser_)));
  lines_.RefuseAt(line_,
                  fmt::format("a misplaced quote in column {}{}", fields_.size() + 1,
                              delimiter_advice_.empty()
                                  ? "; quote the whole field, and double the quotes inside it"
                                  : delimiter_advice_));
}

void RecordReader::AddField(const char* data, size_t size) {
  // libcsv also ends a record at a lone CR.
  if (!in_record_) field_after_record_ = true;
  if (field_after_record_ || fields_.size() > kMaxFields) return;
  fields_.push_back({.begin = text_.size(), .size = size, .filled = data != nullptr});
  if (data == nullptr) return;
  text_.append(data, size);
  filled_size_ = fields_.size();
}

}  // namespace tamis::tools
