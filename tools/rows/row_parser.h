// One parser for each format. RowReader does what they have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tools/rows/format.h"
#include "tools/rows/line_reader.h"

namespace tamis::tools {

struct InputOptions {
  std::optional<Format> format;  // when absent, the file's extension tells it
  std::optional<std::string> encoding;
  std::optional<uint64_t> skip;  // lines
  bool hex = false;
  bool keys_only = false;
  bool trim = false;
  bool lowercase = false;

  // A name, or a number from one.
  std::optional<std::string> key_column;
  std::optional<std::string> value_column;
  bool header = false;
  std::optional<std::string> delimiter;
};

class RowParser {
 public:
  virtual ~RowParser() = default;
  // The next row, still in hex under InputOptions::hex, or nullopt at the end.
  virtual std::optional<Row> Next() = 0;
};

// `lines` and `options` must outlive the parser.
std::unique_ptr<RowParser> NewLinesParser(LineReader& lines);
std::unique_ptr<RowParser> NewLdbParser(LineReader& lines, const InputOptions& options);
std::unique_ptr<RowParser> NewTableParser(LineReader& lines, const InputOptions& options,
                                          Format format);
std::unique_ptr<RowParser> NewJsonParser(LineReader& lines, const InputOptions& options);

// Nullopt if `text` is anything but decimal digits, as the name of a column is.
std::optional<size_t> WholeNumber(std::string_view text);

[[noreturn]] void RefuseLongKey(const LineReader& lines, uint64_t line);
[[noreturn]] void RefuseCarriageReturn(const LineReader& lines);

}  // namespace tamis::tools
