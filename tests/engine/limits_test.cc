// Sizes and options just under, at and over their limits.

#include <gtest/gtest.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/sanitizers.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// Expects `write` to be refused with `words`, before any file is touched.
void ExpectRefused(TestDb& db, const std::function<Status()>& write,
                   std::initializer_list<std::string_view> words) {
  db.files().ResetCounts();
  EXPECT_ERROR(write(), StatusCode::kInvalidArgument, words);
  EXPECT_EQ(db.files().calls(), 0);
}

// From the memstore, after recovery from the log, and from a compacted table.
void ExpectRoundTrip(TestDb& db, const Rows& rows) {
  PutAll(db->DefaultFamily(), rows);
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
  ASSERT_OK(db.Reopen());
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
  ASSERT_OK(db->Compact());
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
}

TEST(LimitsTest, Keys) {
  TestDb db({.memory_budget = 256 << 10, .family = TinyFamily()});
  ExpectRoundTrip(db, {{std::string(kMaxKeySize - 1, 'k'), "under"},
                       {std::string(kMaxKeySize, 'k'), "at"},
                       {Random(1).Bytes(kMaxKeySize), ""}});
  const std::string over(kMaxKeySize + 1, 'k');
  ExpectRefused(db, [&] { return db->Put(over, ""); }, {"key", "65537", "64 KiB"});
  ExpectRefused(db, [&] { return db->Delete(over); }, {"key", "65537", "64 KiB"});
}

TEST(LimitsTest, AnOperationPastALimitSpoilsItsBatchUntilCleared) {
  TestDb db;
  WriteBatch batch;
  batch.Put("before", "");
  batch.Delete(std::string(kMaxKeySize + 1, 'k'));
  batch.Put("after", "");
  EXPECT_ERROR(batch.status(), StatusCode::kInvalidArgument);
  ExpectRefused(db, [&] { return db->Write(batch); }, {"key", "64 KiB"});
  EXPECT_TRUE(Holds(db->DefaultFamily(), {}));

  batch.Clear();
  batch.Put("key", "value");
  EXPECT_EQ(batch.count(), 1);
  EXPECT_EQ(batch.byte_size(), 8);
  ASSERT_OK(db->Write(batch));
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"key", "value"}}));
}

TEST(LimitsTest, WritesLargerThanTheMemstoreAndTheBudget) {
  TestDb db({.memory_budget = 256 << 10, .family = TinyFamily()});
  Rows rows = NumberedRows(8000);
  WriteBatch batch;
  for (const auto& [key, value] : rows) batch.Put(key, value);
  ASSERT_OK(db->Write(batch));
  ASSERT_OK(db->Put("large", rows["large"] = Random(1).Bytes(1 << 20)));
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
  ASSERT_OK(db.Crash());
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
}

TEST(LimitsTest, Values) {
  if (kSanitized) GTEST_SKIP() << "too large for a sanitizer";
  TestDb db;
  std::string value = Random(1).Bytes(1 << 20);
  value.resize(kMaxValueSize + 1, 'v');
  ExpectRefused(db, [&] { return db->Put("over", value); }, {"value", "268435457", "256 MiB"});
  value.pop_back();
  ASSERT_OK(db->Put("at", value));
  ASSERT_OK(db.Reopen());
  EXPECT_TRUE(Must(db->Get("at")) == value);
}

// Four rows of a one-byte key and the largest value but one byte fill a batch exactly. They stay in
// the memstore, since taking a gigabyte through recovery would outlast all the other tests.
TEST(LimitsTest, Batches) {
  if (kSanitized) GTEST_SKIP() << "too large for a sanitizer";
  TestDb db({.memory_budget = 4 * kMaxBatchSize,
             .family = FamilyOptions{.memstore_size = 2 * kMaxBatchSize}});
  const std::string value(kMaxValueSize - 1, 'v');
  {
    WriteBatch batch;
    for (const char* key : {"a", "b", "c", "d"}) batch.Put(key, value);
    ASSERT_EQ(batch.byte_size(), kMaxBatchSize);
    ASSERT_OK(db->Write(batch));
    batch.Delete("a");
    ExpectRefused(db, [&] { return db->Write(batch); }, {"batch", "1 GiB"});
  }
  Iterator it = db->NewIterator();
  for (const char* key : {"a", "b", "c", "d"}) {
    EXPECT_EQ(it.key(), key);
    EXPECT_TRUE(it.value() == value);
    it.Next();
  }
}

TEST(LimitsTest, FamilyNames) {
  TestDb db;
  for (const size_t size : {size_t{0}, kMaxFamilyNameSize + 1}) {
    ExpectRefused(db, [&] { return db->OpenFamily(std::string(size, 'n')).status(); },
                  {"name", "1 to 255"});
  }
  const std::vector<std::string> names = {std::string(1, '\0'), "../a b", "default",
                                          std::string(kMaxFamilyNameSize, 'n')};
  for (const std::string& name : names) PutAndFlush(Must(db->OpenFamily(name)), {{"name", name}});
  ASSERT_OK(db.Reopen());
  EXPECT_EQ(Must(db->ListFamilies()), names);
  for (const std::string& name : names) {
    EXPECT_TRUE(Holds(Must(db->FindFamily(name)), {{"name", name}}));
  }
}

template <class Kind>
struct BadOption {
  Kind options;
  std::string_view name;
  // Of the valid range, as the message gives it.
  std::string_view least;
  std::string_view most;
};

constexpr size_t kGiB = size_t{1} << 30;

std::vector<BadOption<FamilyOptions>> BadFamilyOptions() {
  using Real = std::numeric_limits<double>;
  // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
  return {
      {{.memstore_size = 1023}, "memstore_size", "1 KiB", "64 GiB"},
      {{.memstore_size = 64 * kGiB + 1}, "memstore_size", "1 KiB", "64 GiB"},
      {{.block_size = 63}, "block_size", "64 bytes", "64 MiB"},
      {{.block_size = (64 << 20) + 1}, "block_size", "64 bytes", "64 MiB"},
      {{.file_size = 1023}, "file_size", "1 KiB", "64 GiB"},
      {{.file_size = 64 * kGiB + 1}, "file_size", "1 KiB", "64 GiB"},
      {{.compression = Compression{99}}, "compression", "kNone", "kSnappy"},
      {{.filter = FilterKind{99}}, "filter", "kNone", "kBloom"},
      {{.bits_per_key = 0.99}, "bits_per_key", "from 1 ", "to 64"},
      {{.bits_per_key = 64.01}, "bits_per_key", "from 1 ", "to 64"},
      {{.bits_per_key = -10}, "bits_per_key", "from 1 ", "to 64"},
      {{.bits_per_key = Real::quiet_NaN()}, "bits_per_key", "from 1 ", "to 64"},
      {{.bits_per_key = Real::infinity()}, "bits_per_key", "from 1 ", "to 64"},
  };
  // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
}

TEST(OptionsTest, ABadOneIsRefusedAtOpenWithItsRangeAndCreatesNothing) {
  std::vector<BadOption<Options>> cases = {
      {{.memory_budget = (256 << 10) - 1}, "memory_budget", "256 KiB", "1 TiB"},
      {{.memory_budget = 1024 * kGiB + 1}, "memory_budget", "256 KiB", "1 TiB"},
      {{.max_open_files = 0}, "max_open_files", "from 1 ", "to 1000000"},
      {{.max_open_files = 1'000'001}, "max_open_files", "from 1 ", "to 1000000"},
  };
  for (const auto& [options, name, least, most] : BadFamilyOptions()) {
    cases.push_back({{.family = options}, name, least, most});
  }
  const TempDir folder;
  for (const auto& [options, name, least, most] : cases) {
    EXPECT_ERROR(Db::Open(folder.path() / "db", options), StatusCode::kInvalidArgument,
                 {name, least, most});
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  }
}

TEST(OptionsTest, ABadOneNeitherMakesNorChangesAFamily) {
  TestDb db({.family = TinyFamily()});
  for (const BadOption<FamilyOptions>& bad : BadFamilyOptions()) {
    for (const std::string_view family : {kDefaultFamilyName, std::string_view("new")}) {
      ExpectRefused(db, [&] { return db->OpenFamily(family, bad.options).status(); },
                    {bad.name, bad.least, bad.most});
    }
  }
  EXPECT_EQ(Must(db->ListFamilies()).size(), 1);
  EXPECT_TRUE(db->options() == TinyFamily());
}

TEST(OptionsTest, TheEndsOfEveryRangeWork) {
  const FamilyOptions least{
      .memstore_size = 1 << 10, .block_size = 64, .file_size = 1 << 10, .bits_per_key = 1};
  const FamilyOptions most{.memstore_size = 64 * kGiB,
                           .block_size = 64 << 20,
                           .file_size = 64 * kGiB,
                           .bits_per_key = 64};
  for (const FamilyOptions& family : {least, most}) {
    TestDb small({.memory_budget = 256 << 10, .max_open_files = 1, .family = family});
    ExpectRoundTrip(small, NumberedRows(300));
    TestDb large({.memory_budget = 1024 * kGiB, .max_open_files = 1'000'000, .family = family});
    ExpectRoundTrip(large, NumberedRows(300));
  }
}

}  // namespace
}  // namespace tamis::test
