// The input is the file of a standalone filter.

#include <filesystem>
#include <utility>

#include "tamis/bloom_filter.h"
#include "tests/fuzz/reseal.h"
#include "tests/fuzz/specimen.h"
#include "tests/fuzz/target.h"
#include "tests/support/assertions.h"
#include "tests/support/temp_dir.h"

namespace tamis::fuzz {
namespace {

using test::Must;

constexpr int kNewKeys = 20;

const std::filesystem::path& FilterPath() {
  static const test::TempDir folder;
  static const std::filesystem::path path = folder.path() / "filter.bf";
  return path;
}

std::string BytesOf(const BloomFilter& filter) {
  Must(filter.Save(FilterPath()));
  return test::ReadFile(FilterPath());
}

std::string Seed(Result<BloomFilter> empty, int keys) {
  BloomFilter filter = Must(std::move(empty));
  for (int key = 0; key < keys; ++key) filter.Add(std::to_string(key));
  return BytesOf(filter);
}

void CheckAddsLast(BloomFilter& filter) {
  for (int key = 0; key < kNewKeys; ++key) {
    const std::string text = "new" + std::to_string(key);
    const bool known = filter.MayContain(text);
    Require(filter.Add(text) != known, "an add and a check agree");
  }
  Must(filter.Save(FilterPath()));
  const Result<BloomFilter> again = BloomFilter::Load(FilterPath());
  Require(again.ok(), "what was saved loads", again.status());
  for (int key = 0; key < kNewKeys; ++key) {
    Require(again->MayContain("new" + std::to_string(key)), "a key that was added is found");
  }
  Require(filter.Merge(*again).ok() != filter.Info().grows, "it merges unless it grows");
}

}  // namespace

std::vector<std::string> Seeds() {
  // Of those that grow, one is about to and one has.
  return {Seed(BloomFilter::Create(1, 0.01), 0), Seed(BloomFilter::Create(100, 1e-6), 100),
          Seed(BloomFilter::CreateWithBits(1024, kMaxBloomHashes), 5),
          Seed(BloomFilter::CreateGrowing(1, 0.01), 1020),
          Seed(BloomFilter::CreateGrowing(1, 0.9), 1500)};
}

Status Run(std::string_view input) {
  const std::string bytes = ResealFilter(std::string(input));
  test::WriteFile(FilterPath(), bytes);
  Result<BloomFilter> filter = BloomFilter::Load(FilterPath());
  if (!filter.ok()) {
    Status status = filter.status();
    Require(status.code() == StatusCode::kCorruption ||
                status.code() == StatusCode::kUnsupportedVersion,
            "an error is one of damage", status);
    Require(status.message().find(FilterPath().native()) != std::string::npos,
            "an error names the file", status);
    return status;
  }
  const BloomFilterInfo info = filter->Info();
  Require(info.bits / 8 < bytes.size(), "a filter is smaller than its file");
  for (const double share : {info.fill, info.false_positive_rate, info.target_rate}) {
    Require(share >= 0 && share <= 1, "a share is from 0 to 1");
  }
  Require(BytesOf(*filter) == bytes, "what was loaded saves as it was");
  CheckAddsLast(*filter);
  return {};
}

}  // namespace tamis::fuzz
