#pragma once

#include <csv.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/rows/line_reader.h"

namespace tamis::tools {

// The records of a CSV or TSV file, split into fields by libcsv.
class RecordReader {
 public:
  static constexpr size_t kMaxFields = 16384;

  // Unless the user has chosen the delimiter, an opening "sep=;" line replaces it. `options` must
  // outlive the reader.
  RecordReader(LineReader& lines, const InputOptions& options, char delimiter);
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  ~RecordReader();

  // Goes to the next record that has a filled field. False at the end.
  bool Next();

  size_t size() const { return fields_.size(); }
  // Without the fields at the end that are not filled.
  size_t filled_size() const { return filled_size_; }
  std::string_view field(size_t index) const;
  // Whether it has text or quotes.
  bool filled(size_t index) const { return fields_[index].filled; }
  uint64_t line() const { return line_; }  // where the record began

  // Advice to add to a message, if a record so far seemed to have another delimiter.
  const std::string& delimiter_advice() const { return delimiter_advice_; }
  // Ends that watch.
  void TrustDelimiter();

  // Whether `beginning`, the start of a line, lies wholly in the first field of a record.
  bool IsInFirstField(std::string_view beginning) const;

 private:
  struct Field {
    size_t begin;
    size_t size;
    bool filled;
  };

  void StartParser();
  bool ReadRecord();
  bool BeginRecord(std::string_view& line);
  void SplitOnBlanks(std::string_view line);
  void WatchDelimiter(std::string_view line);
  void Parse(std::string_view text);
  size_t Feed(std::string_view text);
  [[noreturn]] void Reject(std::string_view cause);
  void AddField(const char* data, size_t size);

  LineReader& lines_;
  const InputOptions& options_;
  csv_parser parser_ = {};
  char delimiter_;
  bool delimiter_trusted_;
  std::string delimiter_advice_;

  std::string text_;  // of all the fields
  std::vector<Field> fields_;
  size_t filled_size_ = 0;
  uint64_t line_ = 0;
  bool in_record_ = false;
  bool warned_of_long_quote_ = false;
};

}  // namespace tamis::tools
