#include "tools/rows/row_reader.h"

#include <filesystem>

#include <fmt/format.h>

#include "tools/common/program.h"

namespace tamis::tools {
namespace {

Format FormatOfFile(const std::filesystem::path& path) {
  const std::string extension = ToLower(path.extension().string());
  if (extension == ".csv") return Format::kCsv;
  if (extension == ".tsv") return Format::kTsv;
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") {
    return Format::kJsonLines;
  }
  return Format::kLines;
}

std::unique_ptr<RowParser> NewParser(Format format, LineReader& lines,
                                     const InputOptions& options) {
  if (options.keys_only && options.value_column) throw Failure("--keys-only excludes --value");
  if (format == Format::kCsv || format == Format::kTsv)
    return NewTableParser(lines, options, format);
  if (options.header || options.delimiter) {
    throw Failure("--header and --delimiter need --format csv or tsv");
  }
  if (format == Format::kJsonLines) return NewJsonParser(lines, options);
  if (options.key_column || options.value_column) {
    throw Failure("--key and --value need --format csv, tsv or jsonl");
  }
  return format == Format::kLdb ? NewLdbParser(lines, options) : NewLinesParser(lines);
}

}  // namespace

RowReader::RowReader(const std::string& path, InputOptions options)
    : options_(std::move(options)),
      lines_(path, options_.encoding, MaxRowText(options_.hex)),
      parser_(NewParser(options_.format.value_or(FormatOfFile(path)), lines_, options_)) {
  while (lines_.number() < options_.skip.value_or(0) && lines_.Next()) {
  }
}

std::optional<Row> RowReader::Next() {
  std::optional<Row> row = parser_->Next();
  if (!row) return row;
  row->key = Decode(row->key, "key", *row, key_);
  row->value = options_.keys_only ? "" : Decode(row->value, "value", *row, value_);
  if (row->key.size() > kMaxKeySize) RefuseLongKey(lines_, row->line);
  if (row->value.size() > kMaxValueSize) {
    lines_.RefuseAt(row->line,
                    fmt::format("the value is longer than the limit of {} bytes", kMaxValueSize));
  }
  if (options_.lowercase) {
    key_ = ToLower(row->key);
    row->key = key_;
  }
  return row;
}

std::string_view RowReader::Decode(std::string_view text, std::string_view what, const Row& row,
                                   std::string& bytes) const {
  if (options_.trim) text = Trim(text);
  if (!options_.hex) return text;
  if (!FromHex(text, bytes)) {
    lines_.RefuseAt(row.line,
                    fmt::format("the {} {} is not pairs of hex digits", what, Excerpt(text)));
  }
  return bytes;
}

}  // namespace tamis::tools
