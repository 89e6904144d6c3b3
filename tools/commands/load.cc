#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "tools/commands/commands.h"
#include "tools/common/row_reader.h"

namespace tamis::tools {
namespace {

constexpr size_t kBatchRows = 1000;
constexpr size_t kBatchBytes = size_t{1} << 20;

// Writes rows in batches, and knows at every moment how far they are stored.
class Loader {
 public:
  explicit Loader(const Target& target) : target_(Open(target)) {}

  Status Add(const Row& row) {
    batch_.Put(target_.family, row.key, row.value);
    batch_line_ = row.line;
    const bool full = batch_.count() >= kBatchRows || batch_.byte_size() >= kBatchBytes;
    return full ? WriteBatchedRows() : Status();
  }

  // Leaves the rows in tables, so that the next open has no log to replay.
  Status Finish() {
    Status status = WriteBatchedRows();
    if (status.ok()) status = target_.family.Flush();
    return status.ok() ? target_.db.Close() : status;
  }

  uint64_t stored_rows() const { return stored_rows_; }

  std::string DescribeProgress() const {
    std::string text = "stored " + Count(stored_rows_, "row");
    if (stored_rows_ > 0) text += fmt::format(", up to line {}", stored_line_);
    if (batch_in_doubt_) text += fmt::format(", and perhaps those up to line {}", batch_line_);
    return text;
  }

 private:
  Status WriteBatchedRows() {
    Status status = target_.db.Write(batch_);
    if (!status.ok()) {
      batch_in_doubt_ = !batch_.empty() && (status.code() == StatusCode::kNoSpace ||
                                            status.code() == StatusCode::kIoError);
      return status;
    }
    stored_rows_ += batch_.count();
    stored_line_ = batch_line_;
    batch_.Clear();
    return status;
  }

  OpenedTarget target_;
  WriteBatch batch_;
  uint64_t batch_line_ = 0;  // of the last row added
  bool batch_in_doubt_ = false;
  uint64_t stored_rows_ = 0;
  uint64_t stored_line_ = 0;
};

}  // namespace

Exit Load(const Target& target, const std::string& file, Output& out) {
  // Reading comes first, so that a wrong file creates no database.
  RowReader reader(file);
  std::optional<Row> row = reader.Next();

  Loader loader(target);
  Status status;
  std::string causes;
  try {
    for (; row; row = reader.Next()) {
      status = loader.Add(*row);
      if (!status.ok()) break;
    }
  } catch (const Failure& bad_input) {
    // The rows before it are still stored, so the outcome does not depend on where a batch ended.
    causes = fmt::format("{}; ", bad_input.what());
  }
  if (status.ok()) status = loader.Finish();
  if (!status.ok()) causes += status.ToString() + "; ";
  if (!causes.empty()) throw Failure(causes + loader.DescribeProgress());

  out.Print("loaded {}\n", Count(loader.stored_rows(), "row"));
  return Exit::kSuccess;
}

}  // namespace tamis::tools
