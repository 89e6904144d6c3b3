#include "tools/rows/row_reader.h"

#include <filesystem>

#include <fmt/format.h>

#include "tools/common/program.h"
#include "tools/rows/json_splitter.h"

namespace tamis::tools {
namespace {

constexpr uint64_t kBadRowsShown = 5;

Format FormatOf(const std::filesystem::path& path, const InputOptions& options, LineReader& lines) {
  if (options.format) return *options.format;
  const std::string extension = ToLower(path.extension().string());
  if (extension == ".csv") return Format::kCsv;
  if (extension == ".tsv" || options.split_on_blanks()) return Format::kTsv;
  if (extension == ".json") {
    const bool key_is_first = WholeNumber(options.key_column.value_or("")).value_or(1) == 1;
    return !options.skip && BeginsArrayOfRows(lines.Peek(), key_is_first) ? Format::kJson
                                                                          : Format::kJsonLines;
  }
  return extension == ".jsonl" || extension == ".ndjson" ? Format::kJsonLines : Format::kLines;
}

std::unique_ptr<RowParser> NewParser(Format format, LineReader& lines,
                                     const InputOptions& options) {
  if (options.keys_only && options.value_column) throw Failure("--keys-only excludes --value");
  if (options.comment && Trim(*options.comment).empty()) throw Failure("--comment needs a mark");
  if (options.comment && (format == Format::kJson || format == Format::kLdb)) {
    throw Failure(fmt::format("the {} format has no comments", NameOf(format, kFormatNames)));
  }
  if (format == Format::kCsv || format == Format::kTsv)
    return NewTableParser(lines, options, format);
  if (options.header || options.delimiter) {
    throw Failure("--header and --delimiter need --format csv or tsv");
  }
  if (options.columns) throw Failure("--columns needs --format csv or tsv");
  if (format == Format::kJsonLines || format == Format::kJson)
    return NewJsonParser(lines, options, format);
  if (options.key_column || options.value_column) {
    throw Failure("--key and --value need --format csv, tsv, json or jsonl");
  }
  if (format == Format::kHosts) return NewHostsParser(lines, options);
  if (format == Format::kLines) return NewLinesParser(lines, options);
  if (options.skip_bad_rows)
    throw Failure("ldb writes no bad rows, so --skip-bad-rows would hide damage");
  return NewLdbParser(lines, options);
}

}  // namespace

RowReader::RowReader(const std::string& path, InputOptions options)
    : options_(std::move(options)),
      lines_(path, options_),
      format_(FormatOf(path, options_, lines_)),
      parser_(NewParser(format_, lines_, options_)),
      watch_(lines_, options_, format_) {
  while (lines_.number() < options_.skip.value_or(0) && lines_.Next()) {
  }
}

std::optional<Row> RowReader::Next() {
  for (;;) {
    try {
      const std::optional<Row> row = ReadRow();
      if (!row) Finish();
      return row;
    } catch (const BadRow& bad) {
      if (!options_.skip_bad_rows) throw;
      if (++skipped_ <= kBadRowsShown && !options_.no_warnings) Warn(bad.what());
    }
  }
}

void RowReader::Finish() {
  watch_.Finish();
  if (skipped_ == 0) return;
  if (rows_ == 0)
    throw Failure(fmt::format("{} has {} and no good one", name(), Count(skipped_, "bad row")));
  Warn(fmt::format("skipped {} of {}", Count(skipped_, "bad row"), name()));
}

std::optional<Row> RowReader::ReadRow() {
  std::optional<Row> row = parser_->Next();
  if (!row) return row;
  row->key = Decode(row->key, "key", *row, key_);
  watch_.Look(*row);
  row->value = options_.keys_only ? "" : Decode(row->value, "value", *row, value_);
  if (row->key.size() > kMaxKeySize) lines_.RejectRow(row->line, LongKeyComplaint());
  if (row->value.size() > kMaxValueSize) {
    lines_.RejectRow(row->line,
                     fmt::format("the value is longer than the limit of {} bytes", kMaxValueSize));
  }
  ++rows_;
  if (options_.lowercase) {
    key_ = ToLower(row->key);
    row->key = key_;
  }
  return row;
}

std::string_view RowReader::Decode(std::string_view text, std::string_view what, const Row& row,
                                   std::string& bytes) const {
  if (options_.trim) text = Trim(text);
  if (!options_.hex && !options_.escaped) return text;
  if (!(options_.hex ? FromHex : Unescape)(text, bytes)) {
    lines_.RejectRow(row.line,
                     fmt::format("the {} {} {}", what, Excerpt(text),
                                 options_.hex ? "is not pairs of hex digits" : kBadEscape));
  }
  return bytes;
}

}  // namespace tamis::tools
