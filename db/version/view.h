// What a read of one family looks at. All of it is immutable but the newest memstore.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/memstore/memstore.h"
#include "table/table.h"
#include "tamis/key_range.h"
#include "util/key_index.h"

namespace tamis::internal {

// A table's place in a run.
struct FileRef {
  uint64_t number = 0;
  std::shared_ptr<const Table> table;
  // A merge that is under way has moved the rows below this key to an older run, and they must not
  // be read here. It is empty, or above the table's smallest key and not above its largest.
  std::string floor;

  std::string_view smallest() const {
    return floor.empty() ? table->properties().smallest_key : floor;
  }
  std::string_view largest() const { return table->properties().largest_key; }
};

uint64_t TotalBytes(std::span<const FileRef> files);
// TotalOf(files, &TableProperties::rows)
uint64_t TotalOf(std::span<const FileRef> files, uint64_t TableProperties::* count);

// Tables that do not overlap, in key order. Of any key, a newer run holds only newer versions.
class Run {
 public:
  // `files`, at least one, may come in any order.
  Run(uint64_t id, std::vector<FileRef> files);

  uint64_t id() const { return id_; }  // a higher one is newer
  std::span<const FileRef> files() const { return files_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t keys() const { return keys_; }

  // The file whose key range holds `key`, or null.
  const FileRef* FileOf(std::string_view key) const {
    const size_t count = index_.CountUpTo(key);
    if (count == 0 || CompareKeys(key, files_[count - 1].largest()) > 0) return nullptr;
    return &files_[count - 1];
  }
  // The files that may have keys from `smallest` to `largest`, both included.
  std::span<const FileRef> Overlapping(std::string_view smallest, std::string_view largest) const;
  std::span<const FileRef> Overlapping(const KeyRange& range) const;

 private:
  uint64_t id_;
  std::vector<FileRef> files_;
  KeyIndex index_;
  uint64_t bytes_;
  uint64_t keys_;
};

using Runs = std::vector<std::shared_ptr<const Run>>;

struct View : std::enable_shared_from_this<View> {
  // Both newest first. The first memstore takes the writes; the others are sealed, to be flushed.
  std::vector<std::shared_ptr<const Memstore>> memstores;
  Runs runs;
};

// Files that enter a run, or move to another, or get a new floor; and files that leave the tree.
struct TreeChange {
  struct Placed {
    uint64_t run;
    FileRef file;
  };
  std::vector<Placed> placed;
  std::vector<FileRef> removed;
};

Runs ApplyChange(const Runs& runs, const TreeChange& change);

}  // namespace tamis::internal
