#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tools/common/notation.h"
#include "tools/common/output.h"
#include "tools/rows/format.h"

namespace tamis::tools {

// Writes rows so that a RowReader of the same format and notation gives them back unchanged.
class RowWriter {
 public:
  RowWriter(Format format, Notation notation, Output& out)
      : format_(format), notation_(notation), out_(out) {}

  // For CSV and TSV.
  void WriteHeader();
  // For CSV and TSV: puts an apostrophe before each field that a spreadsheet would take for a
  // formula. Such a field does not read back as it was.
  void GuardFormulas() { guard_formulas_ = true; }
  // Throws a Failure, having written nothing of it, if the format cannot carry the row.
  void Write(const Row& row);
  void Finish();
  // Ends the output with a line that a RowReader refuses.
  void MarkFailed();

 private:
  void WriteAsItIs(const Row& row);
  std::string_view Obstacle(const Row& row) const;
  void FormatLine(std::string_view key, std::string_view value);
  void FormatJson(const Row& row);
  void AppendField(std::string_view text, bool is_key);
  char delimiter() const { return format_ == Format::kCsv ? ',' : '\t'; }
  [[noreturn]] void Refuse(const Row& row, std::string_view cause, std::string_view advice) const;

  Format format_;
  Notation notation_;
  Output& out_;
  bool guard_formulas_ = false;
  std::string line_;
  uint64_t rows_ = 0;
};

}  // namespace tamis::tools
