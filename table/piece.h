// A piece is the unit in which a table is checked and read: a page, a filter chunk, a page index or
// the metadata.
//
//   payload | u8 codec | u32 checksum of both, seeded with the file's id + the piece's offset
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "tamis/options.h"
#include "util/memory/buffer.h"

namespace tamis::internal {

inline constexpr size_t kPieceTrailerSize = 5;
// No codec is zero, so zeros are never a piece.
inline constexpr char kRawCodec = 1;
inline constexpr char kSnappyCodec = 2;

// Appends `contents` as the piece at `offset`. Contents that hardly shrink are stored raw.
void AppendPiece(Buffer& out, std::string_view contents, Compression compression, uint64_t file_id,
                 uint64_t offset);

// A view of a piece whose checksum holds.
class Piece {
 public:
  // Returns a view into `stored`, or nullopt if the piece is damaged.
  static std::optional<Piece> Check(std::string_view stored, uint64_t file_id, uint64_t offset);

  bool compressed() const { return compressed_; }
  std::string_view payload() const { return payload_; }
  // Returns the size of the unpacked contents. It is at most a fixed multiple of the stored size,
  // so it is safe to allocate.
  size_t size() const { return size_; }

  // Writes size() bytes to `contents`. Returns false if the payload does not decompress.
  bool Unpack(char* contents) const;

 private:
  std::string_view payload_;
  size_t size_ = 0;
  bool compressed_ = false;
};

}  // namespace tamis::internal
