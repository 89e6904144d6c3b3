#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tamis/inspect_file.h"
#include "tools/inspect/writer.h"

namespace tamis::tools {

// What a read-only open of a database finds.
struct StoredState {
  Statistics database;
  std::span<const WriterStatus::FamilyStatus> families;
};

// The metrics in Prometheus's text format, version 0.0.4. What the files say is always there, and
// what only the writer knows is there only while it runs. Only the families of `stored` are listed.
std::string ToPrometheus(std::string_view path, const StoredState& stored,
                         const WriterView& writer);

}  // namespace tamis::tools
