// Room on the disk that is set aside, so that data can still be deleted when the disk is full.
//
// Deleting takes a little room before it frees any: for a log record, perhaps a new log, and a new
// manifest. The reserve is two files of noise, its *pieces*, which are removed to give that room.
// Work that may free nothing, such as deleting single keys, can have only the second piece. So the
// first is left for what frees whole tables.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>

#include "db/store/file_names.h"
#include "table/table_context.h"
#include "tamis/status.h"

namespace tamis::internal {

// One thread calls at a time, except where it says otherwise.
class Reserve {
 public:
  enum class Pieces : uint8_t { kNone, kFirst, kBoth };

  // It takes over the pieces that are in the folder.
  Reserve(const TableContext& context, std::filesystem::path directory);

  // False from when a piece is spent, or finds no room, until both are back. Any thread may call.
  // The load is relaxed, as it orders nothing.
  bool whole() const { return whole_.load(std::memory_order_relaxed); }

  uint64_t piece_size() const { return piece_size_; }
  // Sets the size of new pieces for a database of this size, and changes the present ones if they
  // are far from it.
  struct DatabaseSize {
    uint64_t tables = 0;
    uint64_t table_bytes = 0;
    uint64_t shared_log_bytes = 0;  // zero if there is only one family
  };
  void FitTo(const DatabaseSize& database);

  // Writes the pieces that are missing. Only a lack of room is an error: a file system that refuses
  // them for another reason must still be usable.
  Status Refill(Pieces wanted = Pieces::kBoth);

  // Runs `work`, and for as long as that lacks room, spends a piece that is not `kept` and runs it
  // again.
  Status Draw(Pieces kept, const std::function<Status()>& work);
  // Removes one piece that is not `kept`. False if there is none.
  bool Spend(Pieces kept);

 private:
  Status WritePiece(size_t piece, uint64_t size);
  void Warn(const Status& status);

  const TableContext& context_;
  const std::filesystem::path directory_;
  std::array<uint64_t, kReserveNames.size()> sizes_{};  // zero for a piece that is missing
  uint64_t piece_size_;
  bool warned_ = false;  // since a piece was last written
  std::atomic<bool> whole_ = false;
};

}  // namespace tamis::internal
