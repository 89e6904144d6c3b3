#include <cstdint>
#include <memory>
#include <optional>

#include "tools/commands/commands.h"
#include "tools/common/progress_bar.h"
#include "tools/flags.h"

namespace tamis::tools {
namespace {

class ScanCommand final : public Command {
 public:
  ScanCommand() : Command("scan", "Print keys and values in order") {
    AddTarget(syntax_, target_);
    AddRangeFlags(syntax_, range_);
    syntax_.Switch("--reverse", reverse_, "From the last key to the first");
    syntax_.Integer("--limit", limit_, "Stop after this many rows");
    syntax_.Switch("--keys-only", keys_only_, "Leave out the values");
    syntax_.Switch("--count", count_, "Print only the number of rows");
    syntax_.Switch("--show-ttl", show_ttl_, "Add a tab and the time that each value has left");
    AddHexFlag(syntax_, notation_);
    AddJsonAndNullFlags(syntax_, json_, notation_.null);
    syntax_.details =
        "Each line is a key, a tab and a value. For output that loads back, use dump.";
    syntax_.examples = {
        {"Print the last ten keys", "tamis scan names --reverse --limit 10 --keys-only"},
        {"Count the keys with a prefix", "tamis scan names --prefix a --count"}};
  }

  Exit Run(Output& out) override {
    const KeyRange range = range_.ToRange(notation_);
    const auto [db, family] = OpenToRead(target_);
    Iterator it = family.NewIterator(range, {.fill_cache = false});
    if (reverse_) it.SeekToLast();
    uint64_t rows = 0;
    for (ProgressBar bar; rows != limit_ && !out.reader_left() && it.Valid();) {
      if (!count_) json_ ? PrintJson(it, out) : PrintText(it, out);
      // No step past the last row, which could read, and fail on, data that nobody asked for.
      if (++rows != limit_) reverse_ ? it.Prev() : it.Next();
      if (count_ || out.to_file()) bar.ShowRow("scanned", rows);
    }
    Check(it.status());
    Check(db.Close());
    if (count_) out.WriteJson(json_ ? Json::Object({{"count", rows}}) : Json(rows));
    return Exit::kSuccess;
  }

 private:
  void PrintText(const Iterator& it, Output& out) const {
    notation_.Write(it.key(), out);
    if (!keys_only_) {
      notation_.EndField('\t', out);
      notation_.Write(it.value(), out);
    }
    if (show_ttl_) {
      notation_.EndField('\t', out);
      out.Write(DescribeTtl(it.ttl()));
    }
    notation_.EndField('\n', out);
  }

  void PrintJson(const Iterator& it, Output& out) const {
    Json json = Json::Object();
    notation_.Set(json, "key", it.key());
    if (!keys_only_) notation_.Set(json, "value", it.value());
    SetTtl(json, it.ttl());
    out.WriteJson(json);
  }

  Target target_;
  RangeFlags range_;
  bool reverse_ = false;
  std::optional<uint64_t> limit_;
  bool keys_only_ = false;
  bool count_ = false;
  bool show_ttl_ = false;
  Notation notation_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> NewScan() { return std::make_unique<ScanCommand>(); }

}  // namespace tamis::tools
