#pragma once

#include <cstdint>
#include <string_view>

#include "tools/rows/format.h"
#include "tools/rows/input_options.h"
#include "tools/rows/line_reader.h"

namespace tamis::tools {

// Warns, once for each kind, of keys that are legal but were probably not meant: comments, rules,
// and whole lines of another format. It changes no row.
class KeyWatch {
 public:
  // `lines` must outlive it.
  KeyWatch(const LineReader& lines, const InputOptions& options, Format format);

  void Look(const Row& row);
  // For what only the whole input shows.
  void Finish();

 private:
  enum Doubt : uint8_t {
    kComment,
    kAdblock,
    kRange,
    kWildcard,
    kJoint,
    kPadding,
    kHosts,
    kJson,
    kLdb,
    kCsv,
    kQuoted
  };

  void LookForRules(const Row& row);
  void LookForComment(const Row& row);
  void LookForFormat(const Row& row);
  bool IsOpen(Doubt doubt) const { return (open_ >> doubt & 1) != 0; }
  void Close(Doubt doubt) { open_ &= ~(1U << doubt); }
  void Tell(Doubt doubt, const Row& row, std::string_view text);

  const LineReader& lines_;
  uint32_t open_ = 0;  // a bit for each doubt that is still watched for
  uint64_t first_line_ = 0;
};

}  // namespace tamis::tools
