#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tamis/progress.h"
#include "tools/rows/format.h"
#include "tools/rows/key_watch.h"
#include "tools/rows/line_reader.h"
#include "tools/rows/row_parser.h"

namespace tamis::tools {

// The rows of a file in any of the formats, in memory that does not grow with their number.
class RowReader {
 public:
  // A `path` of "-" is standard input. Throws a Failure if the file cannot be opened, or if the
  // options do not fit its format.
  explicit RowReader(const std::string& path, InputOptions options = {});
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;

  // The next row, whose views last until the next call, or nullopt at the end. A row that is
  // malformed or past a limit throws a Failure that names its line, unless the options say to pass
  // over it.
  std::optional<Row> Next();
  uint64_t skipped() const { return skipped_; }  // bad rows so far
  Format format() const { return format_; }

  // As Input::BeforeRead.
  void BeforeRead(ProgressCallback callback) { lines_.input().BeforeRead(std::move(callback)); }
  // The input, as messages call it.
  const std::string& name() const { return lines_.input().name(); }

 private:
  std::optional<Row> ReadRow();
  void Finish();
  std::string_view Decode(std::string_view text, std::string_view what, const Row& row,
                          std::string& bytes) const;

  InputOptions options_;
  LineReader lines_;
  Format format_;
  std::unique_ptr<RowParser> parser_;
  KeyWatch watch_;
  uint64_t rows_ = 0;
  uint64_t skipped_ = 0;
  std::string key_;
  std::string value_;
};

}  // namespace tamis::tools
