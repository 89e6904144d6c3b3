#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "tamis/file_system.h"
#include "tamis/status.h"
#include "util/counters.h"
#include "util/fork.h"

namespace tamis::internal {

class CachedFile;

// Keeps at most `capacity` files open. A descriptor is counted, not retired through the epochs: it
// closes the moment its last read ends, so one slow reader cannot run the process out of them.
//
// The rest of the program needs descriptors too. So a cache takes at most half of the process's
// limit, and shrinks when the process runs out all the same.
class DescriptorCache {
 public:
  DescriptorCache(std::shared_ptr<FileSystem> file_system, size_t capacity);
  DescriptorCache(const DescriptorCache&) = delete;
  DescriptorCache& operator=(const DescriptorCache&) = delete;
  ~DescriptorCache();

  // As it was asked for.
  size_t capacity() const { return capacity_; }

  // For a call that found the process out of descriptors: every cache closes half of its files, and
  // grows back only slowly. `shrinks_before` is what shrinks() gave before that call; if another
  // thread has shrunk them since, that is enough. False if the call would only fail again.
  static bool ShrinkAll(uint64_t shrinks_before);
  static uint64_t shrinks();

  // Closes every file. Later reads answer "closed".
  void Close() TAMIS_EXCLUDES(mutex_);

 private:
  friend class CachedFile;
  using Descriptor = std::shared_ptr<const ReadableFile>;

  Result<Descriptor> Open(const CachedFile& file) TAMIS_EXCLUDES(mutex_);
  void Shrink(std::vector<Descriptor>& evicted) TAMIS_EXCLUDES(mutex_);
  Descriptor EvictIfFull() TAMIS_REQUIRES(mutex_);
  Descriptor Remove(const CachedFile& file) TAMIS_REQUIRES(mutex_);

  const std::shared_ptr<FileSystem> file_system_;
  const size_t capacity_;
  const size_t most_room_;  // the part of that which the process's limit allows
  ForkSafeMutex mutex_;     // before a file's
  std::list<const CachedFile*> clock_ TAMIS_GUARDED_BY(mutex_);
  size_t room_ TAMIS_GUARDED_BY(mutex_);  // how many files it may keep open now
  uint64_t opens_ TAMIS_GUARDED_BY(mutex_) = 0;
  bool closed_ TAMIS_GUARDED_BY(mutex_) = false;
};

// An immutable file that is opened when a read needs it. Any thread may read.
class CachedFile {
 public:
  CachedFile(DescriptorCache& cache, std::filesystem::path path)
      : cache_(cache), path_(std::move(path)) {}
  CachedFile(const CachedFile&) = delete;
  CachedFile& operator=(const CachedFile&) = delete;
  ~CachedFile();

  const std::filesystem::path& path() const { return path_; }

  // Fills all of `buffer`; a file that is too short for that is damaged.
  Status Read(uint64_t offset, std::span<char> buffer, Counters& counters) const;
  // Passes the hint on, if the file is open.
  void WillRead(uint64_t offset, uint64_t size) const;

 private:
  friend class DescriptorCache;

  // Null if the file is not open.
  DescriptorCache::Descriptor Use() const TAMIS_EXCLUDES(mutex_);

  DescriptorCache& cache_;
  const std::filesystem::path path_;
  mutable ForkSafeMutex mutex_;
  mutable DescriptorCache::Descriptor descriptor_ TAMIS_GUARDED_BY(mutex_);
  mutable bool used_ TAMIS_GUARDED_BY(mutex_) = false;
  mutable std::list<const CachedFile*>::iterator place_;  // under the cache's mutex, while open
};

// The same check as CachedFile::Read, for a file that is read once.
Status ReadExactly(const ReadableFile& file, const std::filesystem::path& path, uint64_t offset,
                   std::span<char> buffer);

}  // namespace tamis::internal
