#include "tools/rows/record_reader.h"

#include <new>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "tools/rows/row_parser.h"

namespace tamis::tools {
namespace {

constexpr size_t kBufferStep = size_t{1} << 20;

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

RecordReader::RecordReader(LineReader& lines, const InputOptions& options, char delimiter)
    : lines_(lines),
      options_(options),
      delimiter_(delimiter),
      delimiter_trusted_(options.delimiter.has_value()) {
  lines_.SetCrEndsLines(true);
  StartParser();
}

RecordReader::~RecordReader() { csv_free(&parser_); }

void RecordReader::StartParser() {
  csv_free(&parser_);
  csv_init(&parser_, CSV_STRICT | CSV_EMPTY_IS_NULL);
  // It would always trim spaces, and grow its buffer by 128 bytes at a time.
  if (options_.trim) {
    csv_set_space_func(&parser_, [](unsigned char character) { return int{character == ' '}; });
  } else {
    csv_set_space_func(&parser_, [](unsigned char) { return 0; });
  }
  csv_set_blk_size(&parser_, kBufferStep);
  in_record_ = false;
}

bool RecordReader::Next() {
  while (ReadRecord()) {
    if (fields_.size() > kMaxFields) {
      lines_.Refuse(fmt::format("the row has more than the limit of {} columns", kMaxFields));
    }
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
  if (options_.split_on_blanks()) return beginning.find_first_of(" \t") == std::string_view::npos;
  return !in_record_ && beginning.find(delimiter_) == std::string_view::npos;
}

bool RecordReader::ReadRecord() {
  text_.clear();
  fields_.clear();
  filled_size_ = 0;
  size_t size = 0;
  while (std::optional<std::string_view> line = lines_.Next()) {
    if (!in_record_) {
      if (!BeginRecord(*line)) continue;
    } else if (lines_.follows_crlf()) {
      Parse("\n");
    }
    if (options_.split_on_blanks()) {
      SplitOnBlanks(*line);
      return true;
    }
    size += line->size();
    if (size++ > lines_.max_size()) {
      lines_.RefuseAt(line_, fmt::format("a quote opens here and is not closed within {} bytes",
                                         lines_.max_size()));
    }
    Parse(*line);
    // The line, libcsv's buffer and `text_` would otherwise each hold a large value.
    lines_.Release();
    Parse(lines_.ending() == '\r' ? "\r" : "\n");
    if (in_record_) continue;
    if (size > kBufferStep) StartParser();
    if (delimiter_ == '\t' && lines_.number() > line_ &&
        !std::exchange(warned_of_long_quote_, true)) {
      lines_.WarnAt(line_, fmt::format("a quote opens here and closes on line {}, so these lines "
                                       "are one row; if quotes are plain text, add --no-quotes",
                                       lines_.number()));
    }
    return true;
  }
  if (in_record_)
    lines_.RefuseAt(
        line_, "a quote opens here and is never closed; if quotes are plain text, add --no-quotes");
  return false;
}

// False if the line holds no record.
bool RecordReader::BeginRecord(std::string_view& line) {
  line = lines_.WithoutJoint(line);
  if (Trim(line).empty() || (options_.comment && Trim(line).starts_with(*options_.comment)))
    return false;
  if ((lines_.number() == 1 || options_.joined) && line.size() == kExcelDelimiterLine.size() + 1 &&
      line.starts_with(kExcelDelimiterLine)) {
    if (!delimiter_trusted_) delimiter_ = line.back();
    TrustDelimiter();
    return false;
  }
  if (!delimiter_trusted_ && delimiter_advice_.empty()) WatchDelimiter(line);

  // Most programs that write TSV quote nothing, so there a quote is text unless some field of the
  // line begins with one. No line has a NUL.
  const bool quoting = !options_.no_quotes && (delimiter_ != '\t' || line.starts_with('"') ||
                                               line.find("\t\"") != std::string_view::npos);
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

void RecordReader::SplitOnBlanks(std::string_view line) {
  if (options_.comment) line = WithoutComment(line, *options_.comment);
  for (std::string_view word; !(word = TakeWord(line)).empty();) AddField(word.data(), word.size());
  in_record_ = false;
}

void RecordReader::Parse(std::string_view text) {
  for (size_t done = 0; (done += Feed(text.substr(done))) < text.size(); ++done) {
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    // A spreadsheet takes a quote in the middle of an unquoted field for text, as in 24" wide. Only
    // libcsv's strict mode stops at the other misplaced quotes, so it is shown this one as text.
    const size_t before = text.substr(0, done).find_last_not_of(' ');
    const bool after_spaces = before == std::string_view::npos || text[before] == delimiter_;
    if (parser_.quoted != 0 || after_spaces) {
      std::string_view advice =
          "; quote the whole field, and double the quotes inside it, or add --no-quotes";
      if (parser_.quoted == 0) advice = "; add --trim if it opens the field, or else --no-quotes";
      if (!delimiter_advice_.empty()) advice = delimiter_advice_;
      Reject(fmt::format("a misplaced quote in column {}{}", fields_.size() + 1, advice));
    }
    csv_set_quote(&parser_, '\0');
    Feed("\"");
    csv_set_quote(&parser_, '"');
  }
}

// Returns how much of `text` libcsv took.
size_t RecordReader::Feed(std::string_view text) {
  const auto on_field = [](void* data, size_t size, void* self) {
    static_cast<RecordReader*>(self)->AddField(static_cast<const char*>(data), size);
  };
  const auto on_record = [](int, void* self) {
    static_cast<RecordReader*>(self)->in_record_ = false;
  };
  return csv_parse(&parser_, text.data(), text.size(), on_field, on_record, this);
}

// A record of several lines may have swallowed good rows, so it cannot be passed over as one. Nor
// can one whose delimiter is in doubt, since all the rows would follow it.
void RecordReader::Reject(std::string_view cause) {
  if (lines_.number() > line_ || !delimiter_advice_.empty()) lines_.RefuseAt(line_, cause);
  StartParser();
  lines_.RejectRow(line_, cause);
}

void RecordReader::AddField(const char* data, size_t size) {
  if (fields_.size() > kMaxFields) return;
  fields_.push_back({.begin = text_.size(), .size = size, .filled = data != nullptr});
  if (data == nullptr) return;
  text_.append(data, size);
  filled_size_ = fields_.size();
}

}  // namespace tamis::tools
