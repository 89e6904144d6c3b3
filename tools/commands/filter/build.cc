#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/commands/filter/description.h"
#include "tools/commands/filter/filter_commands.h"
#include "tools/commands/filter/key_source.h"
#include "tools/commands/filter/place.h"
#include "tools/flags.h"

namespace tamis::tools {
namespace {

class FilterBuildCommand final : public Command {
 public:
  FilterBuildCommand() : Command("build", "Make a filter of a list, or of a database's keys") {
    syntax_.Argument("FILTER", path_, "The file to write").IsPath();
    syntax_.Number("--rate", rate_, "The share of false positives, in place of 0.01");
    syntax_.Integer("--keys", keys_, "The keys to make room for, in place of those in FILE");
    syntax_.Switch("--grow", grow_, "Keep the rate however many keys are added");
    syntax_.Integer("--bits", bits_, "The size, in place of those three");
    syntax_.Integer("--hashes", hashes_, "The bits that a key sets; goes with --bits");
    source_.AddTo(syntax_);
    AddJsonFlag(syntax_, json_);
    syntax_.details =
        "It replaces an earlier filter atomically, and no other kind of file. Without\n"
        "--keys or --bits, counting the keys takes up to 16 bytes of memory for each.\n"
        "The file remembers --lowercase, so add and check need not repeat it.";
    syntax_.examples = {
        {"Allow one false positive in a million",
         "tamis filter build blocked.bf blocked.txt --rate 1e-6"},
        {"Take a database's keys, with room for more",
         "tamis filter build names.bf names --keys 5000000"},
        {"Start empty, for any number of keys", "tamis filter build seen.bf /dev/null --grow"}};
  }

  Exit Run(Output& out) override {
    if (source_.input().dry_run) return source_.Preview(json_, out);
    if (bits_.has_value() != hashes_.has_value() || (bits_ && (rate_ || keys_ || grow_))) {
      throw Failure("--bits and --hashes go together, and without --rate, --keys and --grow");
    }
    // Made even if its size is not known yet, so that a bad rate is refused before a long read.
    BloomFilter filter = Create(keys_.value_or(1));
    const LockedFilterFile file(path_);
    file.CheckReplaceable();
    if (keys_ || bits_) {
      source_.ForEachBatch([&filter](auto, std::span<const BloomKey> keys) {
        filter.MultiAdd(keys);
        return true;
      });
    } else {
      const std::vector<BloomKey> keys = DistinctKeys();
      filter = Create(std::max<uint64_t>(keys.size(), 1));
      filter.MultiAdd(std::span(keys));
    }
    if (source_.input().lowercase) filter.MarkLowercase();
    file.Save(filter);
    DescribeFilter(filter, json_, out);
    return Exit::kSuccess;
  }

 private:
  BloomFilter Create(uint64_t keys) const {
    if (bits_) {
      if (*hashes_ > kMaxBloomHashes) {
        throw Failure(fmt::format("--hashes must be from 1 to {}", kMaxBloomHashes));
      }
      return Unwrap(BloomFilter::CreateWithBits(*bits_, static_cast<uint32_t>(*hashes_)));
    }
    return Unwrap(
        (grow_ ? BloomFilter::CreateGrowing : BloomFilter::Create)(keys, rate_.value_or(0.01)));
  }

  std::vector<BloomKey> DistinctKeys() const {
    std::vector<BloomKey> all;
    source_.ForEachBatch([&all](auto, std::span<const BloomKey> keys) {
      all.insert(all.end(), keys.begin(), keys.end());
      return true;
    });
    const auto hash = [](BloomKey key) { return key.hash(); };
    const size_t rows = all.size();
    std::ranges::sort(all, {}, hash);
    all.erase(std::ranges::unique(all, {}, hash).begin(), all.end());
    if (all.size() < rows && !source_.input().no_warnings) {
      Warn(fmt::format("{} gave {}, since some are equal; --dry-run shows what is taken as the key",
                       Count(rows, "row"), Count(all.size(), "key")));
    }
    return all;
  }

  std::string path_;
  KeySource source_;
  std::optional<double> rate_;
  std::optional<uint64_t> keys_;
  std::optional<uint64_t> bits_;
  std::optional<uint64_t> hashes_;
  bool grow_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> NewFilterBuild() { return std::make_unique<FilterBuildCommand>(); }

}  // namespace tamis::tools
