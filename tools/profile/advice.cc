#include "tools/profile/advice.h"

#include <cstddef>
#include <cstdint>

#include <fmt/format.h>

#include "tools/common/program.h"

namespace tamis::tools {
namespace {

// Keys such as "user:0042:inbox:7" fall into groups that a program scans one at a time. A group's
// prefix ends where the number of distinct prefixes, having risen, first stands still.
void AdviseOnPrefixLength(const Profile& profile, size_t present, std::vector<Advice>& advice) {
  constexpr uint64_t kLeastGroups = 64;
  constexpr uint64_t kLeastGroupSize = 4;
  const uint64_t keys = profile.root.tally.keys;
  uint64_t groups = 0;
  for (size_t length = 1; length < PrefixFinder::kLongest; ++length) {
    groups += profile.shared_sizes[length - 1];
    if (groups * kLeastGroupSize > keys) return;
    if (groups < kLeastGroups || profile.shared_sizes[length] * 100 > groups) continue;
    if (present >= length) return;
    advice.push_back(
        {fmt::format("--prefix-length {}", length),
         fmt::format(
             "the first {} bytes part the keys into {} groups of about {}; if the program scans "
             "one group at a time, a prefix filter spares it the files that lack the group",
             length, groups, (keys + groups / 2) / groups)});
    return;
  }
}

void AdviseOnCompression(const Family& family, std::vector<Advice>& advice) {
  constexpr uint64_t kLeastBytes = uint64_t{1} << 20;
  if (family.options().compression == Compression::kNone) return;
  uint64_t raw = 0;
  uint64_t stored = 0;
  for (const FileInfo& file : Unwrap(family.ListFiles())) {
    raw += file.raw_bytes;
    stored += file.data_bytes;
  }
  if (raw < kLeastBytes || stored * 20 < raw * 19) return;
  advice.push_back(
      {"--compression none",
       fmt::format(
           "the family's {} of rows take {} in tables, so trying to compress them only costs time",
           DescribeSize(raw), DescribeSize(stored))});
}

}  // namespace

std::vector<Advice> AdviseOn(const Family& family, const Profile& profile) {
  constexpr uint64_t kLeastDeadRows = 1000;
  std::vector<Advice> advice;
  AdviseOnPrefixLength(profile, family.options().prefix_length, advice);
  AdviseOnCompression(family, advice);
  const uint64_t dead = profile.deleted + profile.overwritten;
  const uint64_t stored = dead + profile.root.tally.keys;
  if (dead >= kLeastDeadRows && dead * 3 >= stored) {
    advice.push_back({"", fmt::format("{}% of the stored rows are deleted, expired or overwritten",
                                      100 * dead / stored)});
  }
  return advice;
}

}  // namespace tamis::tools
