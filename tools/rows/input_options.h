#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tools/rows/format.h"

namespace tamis::tools {

// The flags that say how to read a file of rows. docs/cli.md describes each.
struct InputOptions {
  std::optional<Format> format;  // when absent, the file's extension tells it
  std::optional<std::string> encoding;
  std::optional<uint64_t> skip;  // lines
  std::optional<std::string> comment;
  bool hex = false;
  bool escaped = false;
  bool keys_only = false;
  bool trim = false;
  bool lowercase = false;
  bool joined = false;
  bool skip_bad_rows = false;
  bool no_warnings = false;
  bool dry_run = false;

  // A name, or unless `by_name` a number from one.
  std::optional<std::string> key_column;
  std::optional<std::string> value_column;
  bool by_name = false;
  bool header = false;
  std::optional<std::string> delimiter;
  std::optional<uint64_t> columns;  // when absent, the first row tells their number
  bool no_quotes = false;

  bool split_on_blanks() const { return delimiter == "blanks"; }
  bool operator==(const InputOptions&) const = default;
};

}  // namespace tamis::tools
