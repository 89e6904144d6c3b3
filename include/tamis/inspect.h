// What a family reports of its reads, its keys and its files.
#pragma once

#include "tamis/require_cxx20.h"

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tamis/key_range.h"

namespace tamis {

using WallTime = std::chrono::sys_time<std::chrono::milliseconds>;

// What one memstore or table did in a lookup or a scan. For a scan, read "the key" as "every key of
// the range", except that kFound means that it gave rows.
struct ReadStep {
  enum class Source : uint8_t { kMemstore, kSealedMemstore, kTable };
  enum class Outcome : uint8_t {
    kEmpty,           // a memstore with no rows
    kOutsideRange,    // the table's key range ruled the key out
    kFilterRejected,  // the filter ruled the key out
    kNotThere,        // searched in vain: a false positive, if `filtered`
    kTooNew,          // it holds the key, but only as written after the snapshot
    kFound,
    kDeleted,
    kExpired,
    kRangeDeleted,  // a range delete in it covers the key, and no newer version is there
    kNotReached,    // a newer source had answered
  };

  Source source = Source::kMemstore;
  Outcome outcome = Outcome::kNotReached;
  bool filtered = false;  // a filter was asked
  uint64_t rows = 0;      // that it gave to a scan, deletes and superseded ones included

  // For a table. Runs count from the newest; chunks, blocks and pages from the start of the file;
  // all from zero.
  std::string file;
  uint32_t run = 0;
  std::optional<uint32_t> chunk;  // in a lookup, the chunk whose keys surround this one
  std::optional<uint32_t> block;  // in a lookup, of the last page consulted
  std::optional<uint32_t> page;
  uint32_t data_reads = 0;  // pages consulted
  uint32_t cache_hits = 0;  // those of them that were cached
  uint32_t files_opened = 0;
  uint64_t bytes_read = 0;  // pages, and the chunk and page index if they were not resident
};

// The record of a real lookup.
struct Explanation {
  std::optional<std::string> value;
  std::optional<std::chrono::milliseconds> ttl;  // what the value has left
  std::vector<ReadStep> steps;  // every memstore and table of the family, newest first
};

// The record of a real scan, forward over a whole range.
struct ScanExplanation {
  uint64_t keys = 0;             // that it found
  uint64_t deletes_skipped = 0;  // deleted and expired keys that it stepped over
  std::vector<ReadStep> steps;   // every memstore and table of the family, newest first
};

// A write as it lies in a memstore, a table or a log.
struct StoredWrite {
  enum class Kind : uint8_t {
    kPut,
    kDelete,
    kRangeDelete,
    kBulkLoad,  // in a log: the place in history of a load, whose rows are in tables
  };

  Kind kind = Kind::kPut;
  // Orders all writes. A compaction gives zero to a row that has nothing beneath it.
  uint64_t sequence = 0;
  uint32_t family_id = 0;  // as the manifest names it; zero for the default family
  std::string key;         // of a put or a delete
  std::string value;
  std::optional<WallTime> expires_at;
  KeyRange range;  // of a range delete; a table has only the part that lies within it
};

// One entry in the history of a key.
struct KeyVersion {
  StoredWrite write;
  bool expired = false;
  ReadStep::Source source = ReadStep::Source::kMemstore;
  std::string file;  // for a table
  uint32_t run = 0;
};

// One table.
struct FileInfo {
  std::string name;  // inside the database's folder
  uint32_t run = 0;  // from the newest, which is zero
  uint64_t bytes = 0;
  uint64_t rows = 0;  // old versions and deletes included
  uint64_t keys = 0;  // distinct ones
  uint64_t deletes = 0;
  uint64_t range_deletes = 0;
  uint64_t expiring_rows = 0;
  uint64_t raw_bytes = 0;   // of keys and values
  uint64_t data_bytes = 0;  // of the pages that store them
  uint64_t blocks = 0;
  uint64_t pages = 0;
  uint64_t filter_chunks = 0;
  uint64_t ribbon_chunks = 0;  // the others are Bloom
  uint64_t filter_bytes = 0;
  uint64_t prefix_length = 0;                // zero if its filter holds no prefixes
  double predicted_false_positive_rate = 1;  // 1 if it has no filter
  uint64_t oldest_sequence = 0;
  uint64_t newest_sequence = 0;
  WallTime created_at;
  // Of its rows; empty if it has only range deletes.
  std::string smallest_key;
  std::string largest_key;
  KeyRange range;  // the keys for which a read asks it; those of one run do not overlap
};

}  // namespace tamis
