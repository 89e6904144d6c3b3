// The database and column family that a subcommand works on.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "tamis/db.h"

namespace tamis::tools {

// The options that flags named. The others stay as they are stored.
struct OptionChanges {
  std::optional<size_t> memstore_size;
  std::optional<size_t> block_size;
  std::optional<size_t> file_size;
  std::optional<Compression> compression;
  std::optional<FilterKind> filter;
  std::optional<double> bits_per_key;
  std::optional<size_t> prefix_length;
  std::optional<bool> auto_compaction;
};

struct Target {
  std::string path;
  std::optional<std::string> family;  // absent for the default one
  bool create = false;                // make the database and the family if they are missing
  OptionChanges changes;
};

struct OpenedTarget {
  Db db;
  Family family;
};

// Opens the target and stores its option changes. Throws a Failure if it cannot.
OpenedTarget Open(const Target& target);

}  // namespace tamis::tools
