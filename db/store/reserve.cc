#include "db/store/reserve.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "util/coding.h"
#include "util/error.h"
#include "util/hash.h"

namespace tamis::internal {
namespace {

// Eight blocks of 4 KiB. A delete and the flush that follows it take about five.
constexpr uint64_t kSmallestPiece = uint64_t{32} << 10;
// A large file system needs slack of its own before it will create a file.
constexpr uint64_t kLargestSlack = uint64_t{1} << 20;
constexpr uint64_t kTableBytesForEachOfSlack = 512;
// When one family is deleted, its logs go only after the others' writes in them have been flushed.
constexpr uint64_t kLogBytesForEachOfSlack = 8;
// Twice a table's usual entry in the manifest, which may have to be written anew.
constexpr uint64_t kReserveForEachTable = 512;

// Zeros would take no room on a file system that compresses.
std::string NoiseOfSize(uint64_t size) {
  std::string noise(size, '\0');
  for (size_t i = 0; i + sizeof(uint64_t) <= size; i += sizeof(uint64_t))
    Store(&noise[i], Scramble(i + 1));
  return noise;
}

}  // namespace

Reserve::Reserve(const TableContext& context, std::filesystem::path directory)
    : context_(context), directory_(std::move(directory)), piece_size_(kSmallestPiece) {
  for (size_t piece = 0; piece < sizes_.size(); ++piece) {
    const Result<uint64_t> size = context_.file_system->FileSize(directory_ / kReserveNames[piece]);
    if (size.ok() && *size >= kSmallestPiece) sizes_[piece] = *size;
    Warn(size.status());
  }
}

void Reserve::FitTo(const DatabaseSize& database) {
  const uint64_t slack = std::clamp(database.table_bytes / kTableBytesForEachOfSlack +
                                        database.shared_log_bytes / kLogBytesForEachOfSlack,
                                    kSmallestPiece, kLargestSlack);
  const uint64_t needed = slack + 2 * database.tables * kReserveForEachTable;
  piece_size_ = std::bit_floor(needed);
  for (size_t piece = 0; piece < sizes_.size(); ++piece) {
    const uint64_t size = sizes_[piece];
    const bool resize = size != 0 && ((size < piece_size_ && whole_) || size > needed + needed / 2);
    if (resize && !WritePiece(piece, piece_size_).ok() && !WritePiece(piece, size).ok())
      whole_ = false;
  }
}

Status Reserve::Refill(Pieces wanted) {
  for (size_t piece = 0; piece < static_cast<size_t>(wanted); ++piece) {
    if (sizes_[piece] != 0) continue;
    Status status = WritePiece(piece, piece_size_);
    // A first piece that is too small is better than none.
    for (uint64_t size = piece_size_ / 2;
         piece == 0 && status.code() == StatusCode::kNoSpace && size >= kSmallestPiece; size /= 2)
      status = WritePiece(piece, size);
    if (status.code() != StatusCode::kNoSpace) continue;
    whole_ = false;
    return Error(StatusCode::kNoSpace, status.message(),
                 "; until there is room for that reserve of ", piece_size_,
                 " bytes, data can only be deleted");
  }
  if (wanted == Pieces::kBoth) whole_ = true;
  return {};
}

Status Reserve::Draw(Pieces kept, const std::function<Status()>& work) {
  Status status = work();
  while (status.code() == StatusCode::kNoSpace && Spend(kept)) status = work();
  return status;
}

bool Reserve::Spend(Pieces kept) {
  for (size_t piece = sizes_.size(); piece-- > static_cast<size_t>(kept);) {
    if (std::exchange(sizes_[piece], 0) == 0) continue;
    whole_ = false;
    Warn(context_.file_system->RemoveFile(directory_ / kReserveNames[piece]));
    return true;
  }
  return false;
}

// It is never synced. The file system sets the room aside at the write, and an open replaces a
// piece that power loss has cut short. The old file is removed, not emptied, in case a copy of the
// folder shares it through a link.
Status Reserve::WritePiece(size_t piece, uint64_t size) {
  const std::filesystem::path path = directory_ / kReserveNames[piece];
  if (std::exchange(sizes_[piece], 0) != 0) Warn(context_.file_system->RemoveFile(path));
  const auto write = [&]() -> Status {
    TAMIS_ASSIGN_OR_RETURN(const auto file,
                           context_.file_system->CreateFile(path, WriteMode::kPlain));
    TAMIS_RETURN_IF_ERROR(file->Append(NoiseOfSize(size)));
    return file->Close();
  };
  Status status = write();
  if (status.ok()) {
    sizes_[piece] = size;
    warned_ = false;
  } else {
    Warn(status);
    Warn(context_.file_system->RemoveFile(path));
  }
  return status;
}

void Reserve::Warn(const Status& status) {
  if (status.ok() || status.code() == StatusCode::kNotFound || std::exchange(warned_, true)) return;
  context_.Log(LogLevel::kWarning, "the reserve for a full disk is incomplete: ", status.message());
}

}  // namespace tamis::internal
