#include "table/piece.h"

#include <snappy.h>

#include <algorithm>

#include "util/coding.h"
#include "util/hash.h"

namespace tamis::internal {
namespace {

// Snappy's densest element is three bytes that copy 64.
constexpr size_t kSnappyBestRatio = 22;

}  // namespace

void AppendPiece(Buffer& out, std::string_view contents, Compression compression, uint64_t file_id,
                 uint64_t offset) {
  char* const start = out.Room(snappy::MaxCompressedLength(contents.size()) + kPieceTrailerSize);
  size_t size = contents.size();
  if (compression == Compression::kSnappy)
    snappy::RawCompress(contents.data(), contents.size(), start, &size);
  // A saving of a few bytes is not worth decompressing on every read.
  if (size < contents.size() - contents.size() / 16) {
    start[size] = kSnappyCodec;
  } else {
    size = contents.size();
    *std::copy(contents.begin(), contents.end(), start) = kRawCodec;
  }
  Store(start + size + 1, Checksum({start, size + 1}, file_id + offset));
  out.SetEnd(start + size + kPieceTrailerSize);
}

std::optional<Piece> Piece::Check(std::string_view stored, uint64_t file_id, uint64_t offset) {
  if (stored.size() < kPieceTrailerSize) return std::nullopt;
  Piece piece;
  piece.size_ = stored.size() - kPieceTrailerSize;
  piece.payload_ = stored.substr(0, piece.size_);
  const char* trailer = stored.data() + piece.size_;
  if (Checksum(stored.substr(0, piece.size_ + 1), file_id + offset) != Load<uint32_t>(trailer + 1))
    return std::nullopt;
  if (*trailer == kRawCodec) return piece;
  piece.compressed_ = true;
  if (*trailer != kSnappyCodec ||
      !snappy::GetUncompressedLength(stored.data(), piece.payload_.size(), &piece.size_) ||
      piece.size_ > piece.payload_.size() * kSnappyBestRatio) {
    return std::nullopt;
  }
  return piece;
}

bool Piece::Unpack(char* contents) const {
  if (compressed_) return snappy::RawUncompress(payload_.data(), payload_.size(), contents);
  std::copy(payload_.begin(), payload_.end(), contents);
  return true;
}

}  // namespace tamis::internal
