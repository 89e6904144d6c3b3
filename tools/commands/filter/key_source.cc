#include "tools/commands/filter/key_source.h"

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <vector>

#include "tools/flags.h"
#include "tools/rows/row_reader.h"

namespace tamis::tools {
namespace {

class KeyBatcher {
 public:
  explicit KeyBatcher(const KeySource::BatchUser& use) : use_(use) {}

  bool wanted() const { return wanted_; }

  void Add(std::string_view key) {
    keys_[hashes_.size()] = key;
    hashes_.emplace_back(key);
    if (hashes_.size() == keys_.size()) Flush();
  }

  void Flush() {
    if (wanted_ && !hashes_.empty()) wanted_ = use_({keys_.data(), hashes_.size()}, hashes_);
    hashes_.clear();
  }

 private:
  static constexpr size_t kBatchKeys = 1024;

  const KeySource::BatchUser& use_;
  std::vector<std::string> keys_{kBatchKeys};
  std::vector<BloomKey> hashes_;
  bool wanted_ = true;
};

bool DescribesAList(const InputOptions& input) {
  return input.format || input.encoding || input.skip || input.trim || input.lowercase ||
         input.key_column || input.header || input.delimiter;
}

}  // namespace

void KeySource::AddTo(Syntax& syntax) {
  input_.keys_only = true;
  const size_t file_parameter = syntax.parameters.size();
  AddInput(syntax, file_, input_);
  syntax.parameters[file_parameter].help = "A list, - for standard input, or a database's folder";
  syntax.Text("--family", "NAME", family_, "The column family, if FILE is a database");
}

void KeySource::ForEachBatch(const BatchUser& use) const {
  KeyBatcher batcher(use);
  if (std::error_code ignored; file_ != "-" && std::filesystem::is_directory(file_, ignored)) {
    if (DescribesAList(input_)) {
      throw Failure(file_ + " is a folder, and a database takes none of the flags of a list");
    }
    Target target;
    target.path = file_;
    target.family = family_;
    const auto [db, family] = OpenToRead(target);
    Iterator it = family.NewIterator({}, {.fill_cache = false});
    for (; it.Valid() && batcher.wanted(); it.Next()) batcher.Add(it.key());
    Check(it.status());
    Check(db.Close());
  } else {
    if (family_) throw Failure("--family needs FILE to be the folder of a database");
    RowReader reader(file_, input_);
    reader.BeforeRead([&batcher](const Progress&) { batcher.Flush(); });
    while (batcher.wanted()) {
      const std::optional<Row> row = reader.Next();
      if (!row) break;
      batcher.Add(row->key);
    }
  }
  batcher.Flush();
}

}  // namespace tamis::tools
