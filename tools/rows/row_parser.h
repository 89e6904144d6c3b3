// One parser for each format. RowReader does what they have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tools/rows/format.h"
#include "tools/rows/input_options.h"
#include "tools/rows/line_reader.h"

namespace tamis::tools {

class RowParser {
 public:
  virtual ~RowParser() = default;
  // The next row, still in hex or escaped, or nullopt at the end. After a BadRow it
  // goes on with the row that follows.
  virtual std::optional<Row> Next() = 0;
};

// `lines` and `options` must outlive the parser.
std::unique_ptr<RowParser> NewLinesParser(LineReader& lines, const InputOptions& options);
std::unique_ptr<RowParser> NewHostsParser(LineReader& lines, const InputOptions& options);
std::unique_ptr<RowParser> NewLdbParser(LineReader& lines, const InputOptions& options);
std::unique_ptr<RowParser> NewTableParser(LineReader& lines, const InputOptions& options,
                                          Format format);
std::unique_ptr<RowParser> NewJsonParser(LineReader& lines, const InputOptions& options,
                                         Format format);

// Nullopt if `text` is anything but decimal digits, as the name of a column is.
std::optional<size_t> WholeNumber(std::string_view text);

// Whether it is an IPv4 or IPv6 address, with or without a zone such as "%eth0".
bool IsAddress(std::string_view text);
// `line` up to a `mark` that begins it or follows a space or a tab, and without the blanks before
// that.
std::string_view WithoutComment(std::string_view line, std::string_view mark);

std::string LongKeyComplaint();
inline constexpr std::string_view kCarriageReturnComplaint =
    "a carriage return inside the line; end lines with LF or CRLF";

}  // namespace tamis::tools
