#include "util/posix/writable_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <string>
#include <tuple>
#include <utility>

#include "util/error.h"

namespace tamis::internal {
namespace {

Status SyncData(const Descriptor& file) {
  return fdatasync(file.fd()) == 0 ? Status() : SystemError("sync", file.path());
}

// Cuts off whatever a failed write has left, since that may have taken the disk's last free space.
Status WriteAtEnd(const Descriptor& file, uint64_t end, std::string_view bytes) {
  Status status = file.WriteAt(end, bytes);
  if (!status.ok()) std::ignore = ftruncate(file.fd(), static_cast<off_t>(end));
  return status;
}

class PlainFile final : public WritableFile {
 public:
  PlainFile(Descriptor file, bool write_early)
      : file_(std::move(file)), write_early_(write_early) {}

  Status Append(std::string_view bytes) override {
    TAMIS_RETURN_IF_ERROR(WriteAtEnd(file_, size_, bytes));
    const uint64_t begin = size_ / kEarlyStride * kEarlyStride;
    size_ += bytes.size();
    const uint64_t end = size_ / kEarlyStride * kEarlyStride;
    // This does not wait for the disk, so it leaves any error of the disk's for the sync to report.
    if (write_early_ && end > begin) {
      sync_file_range(file_.fd(), static_cast<off_t>(begin), static_cast<off_t>(end - begin),
                      SYNC_FILE_RANGE_WRITE);
    }
    return {};
  }
  Status Sync() override { return SyncData(file_); }
  Status Close() override { return file_.Close(); }

 private:
  static constexpr uint64_t kEarlyStride = uint64_t{2} << 20;

  Descriptor file_;
  const bool write_early_;
  uint64_t size_ = 0;
};

// A log file. Where it is allowed to, it appends by copying into a shared mapping of a preallocated
// window of the file. The bytes are in the kernel's page cache at once, so they survive the process
// without a system call.
//
// It falls back on pwrite, which shares that cache:
// - at the start of the file, so that a small log takes no extra room;
// - for a while after each sync, because a store through the mapping dirties a whole large folio,
//   and the next sync would write all of it;
// - for large records;
// - when a window cannot be allocated, so that a full disk gives an error.
class LogFile final : public WritableFile {
 public:
  LogFile(Descriptor file, bool may_map) : file_(std::move(file)), may_map_(may_map) {}
  LogFile(const LogFile&) = delete;
  LogFile& operator=(const LogFile&) = delete;
  ~LogFile() override { Unmap(); }

  Status Append(std::string_view bytes) override {
    // The append after a large one also uses pwrite: it may be only the header of the next large
    // record, which is not worth mapping a window for.
    if (bytes.size() >= kLargeRecord)
      plain_until_ = std::max(plain_until_, size_ + bytes.size() + 1);
    if (may_map_ && size_ >= plain_until_ && (Covers(bytes.size()) || MapWindow())) {
      char* const start = window_ + (size_ - window_offset_);
      std::memcpy(start, bytes.data(), bytes.size());
    } else if (Status status = WriteAtEnd(file_, size_, bytes); !status.ok()) {
      Unmap();  // the window now lies past the end of the file
      zeros_until_ = 0;
      return status;
    }
    size_ += bytes.size();
    return {};
  }

  Status Sync() override {
    plain_until_ = size_ + kPlainStretch;
    const bool small = size_ - std::exchange(synced_size_, size_) < kSmallSync;
    small_syncs_ = small ? small_syncs_ + 1 : 0;
    if (small_syncs_ >= kManySyncs && zeros_until_ < size_ + kSmallSync) WriteZerosAhead();
    return SyncData(file_);
  }

  Status Close() override {
    Unmap();
    if (std::exchange(preallocated_, false) &&
        ftruncate(file_.fd(), static_cast<off_t>(size_)) != 0) {
      return SystemError("truncate", file_.path());
    }
    return file_.Close();
  }

 private:
  static constexpr size_t kPlainStretch = size_t{256} << 10;
  static constexpr size_t kLargeRecord = size_t{32} << 10;
  // Windows grow with the file up to this stride. They overlap, so that no record straddles two.
  static constexpr size_t kLargestStride = size_t{4} << 20;

  static constexpr size_t kSmallSync = size_t{16} << 10;
  static constexpr uint64_t kManySyncs = 16;

  // Fills the file with zeros ahead of its end, to make later syncs cheaper. A sync that finds the
  // file longer, or a new block in it, must also commit the file system's journal. One that only
  // overwrites blocks need not. If the disk has no room for the zeros, the log does without them.
  void WriteZerosAhead() {
    Unmap();  // a failure cuts the file short
    preallocated_ = true;
    const uint64_t start = std::max(size_, zeros_until_);
    const std::string zeros(std::clamp<size_t>(size_, 2 * kSmallSync, kPlainStretch), '\0');
    if (WriteAtEnd(file_, start, zeros).ok()) {
      zeros_until_ = start + zeros.size();
    } else {
      small_syncs_ = 0;
    }
  }

  bool Covers(size_t size) const {
    return window_ != nullptr && size_ + size <= window_offset_ + window_size_;
  }

  bool MapWindow() {
    Unmap();
    const size_t stride = std::min(std::bit_floor(size_), kLargestStride);
    window_offset_ = size_ / stride * stride;
    window_size_ = stride + kLargeRecord;
    const auto offset = static_cast<off_t>(window_offset_);
    preallocated_ = true;
    void* window = MAP_FAILED;
    if (Uninterrupted([&] {
          return fallocate(file_.fd(), 0, offset, static_cast<off_t>(window_size_));
        }) == 0) {
      window = mmap(nullptr, window_size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_.fd(), offset);
    }
    if (window == MAP_FAILED) {
      plain_until_ = size_ + kPlainStretch;
      return false;
    }
    window_ = static_cast<char*>(window);
    return true;
  }

  void Unmap() {
    if (window_ != nullptr) munmap(std::exchange(window_, nullptr), window_size_);
  }

  Descriptor file_;
  const bool may_map_;
  uint64_t size_ = 0;
  uint64_t synced_size_ = 0;
  uint64_t small_syncs_ = 0;  // how many small syncs have come in a row
  uint64_t zeros_until_ = 0;
  uint64_t plain_until_ = kPlainStretch;
  char* window_ = nullptr;
  uint64_t window_offset_ = 0;
  size_t window_size_ = 0;
  bool preallocated_ = false;
};

// A file system that copies on write needs new space for a store even into a preallocated range,
// and raises SIGBUS when it has none. An overlay file system is not trusted either, because it
// hides which kind lies beneath it.
bool StoresCannotRunOutOfSpace(const Descriptor& file) {
  // The numbers are those of statfs(2). Their header comes with the kernel, not the C library.
  constexpr uint32_t kExt4 = 0xEF53;
  constexpr uint32_t kTmpfs = 0x01021994;
  struct statfs info{};
  return fstatfs(file.fd(), &info) == 0 && (info.f_type == kExt4 || info.f_type == kTmpfs);
}

}  // namespace

std::unique_ptr<WritableFile> NewPosixWritableFile(Descriptor descriptor, WriteMode mode) {
  if (mode == WriteMode::kPlain || mode == WriteMode::kTable)
    return std::make_unique<PlainFile>(std::move(descriptor), mode == WriteMode::kTable);
  const bool may_map = mode == WriteMode::kMappedLog && StoresCannotRunOutOfSpace(descriptor);
  return std::make_unique<LogFile>(std::move(descriptor), may_map);
}

}  // namespace tamis::internal
