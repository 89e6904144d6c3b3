// What Family::Explain and Family::ListFiles report.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tamis/key_range.h"

namespace tamis {

// What one memstore or table did in a lookup.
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

  // For a table. Runs count from the newest; chunks, blocks and pages from the start of the file;
  // all from zero.
  std::string file;
  uint32_t run = 0;
  std::optional<uint32_t> chunk;  // the chunk whose keys surround this one
  std::optional<uint32_t> block;  // of the last page consulted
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

// One table.
struct FileInfo {
  std::string name;  // inside the database's folder
  uint32_t run = 0;  // from the newest, which is zero
  uint64_t bytes = 0;
  uint64_t rows = 0;  // old versions and deletes included
  uint64_t keys = 0;  // distinct ones
  uint64_t deletes = 0;
  uint64_t range_deletes = 0;
  uint64_t blocks = 0;
  uint64_t filter_chunks = 0;
  uint64_t ribbon_chunks = 0;  // the others are Bloom
  uint64_t filter_bytes = 0;
  // Of its rows; empty if it has only range deletes.
  std::string smallest_key;
  std::string largest_key;
  KeyRange range;  // the keys for which a read asks it; those of one run do not overlap
};

}  // namespace tamis
