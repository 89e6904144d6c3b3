#include "db/store/record_file.h"

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "db/store/edit.h"
#include "tests/support/assertions.h"
#include "tests/support/temp_dir.h"
#include "util/coding.h"

namespace tamis::internal {
namespace {

class RecordFileTest : public testing::Test {
 protected:
  RecordWriter Create(WriteMode mode = WriteMode::kPlain) {
    return RecordWriter::Start(files_->CreateFile(path_, mode).value(), LogId(1), 99).value();
  }
  RecordReader Open() {
    return RecordReader::Open(files_->OpenFile(path_).value(), path_, LogId(1)).value();
  }
  std::string Bytes() const {
    std::ifstream in(path_, std::ios::binary);
    return {std::istreambuf_iterator<char>(in), {}};
  }
  void SetBytes(const std::string& bytes) const { std::ofstream(path_, std::ios::binary) << bytes; }

  test::TempDir folder_;
  std::filesystem::path path_ = folder_.path() / "000001.log";
  std::shared_ptr<FileSystem> files_ = FileSystem::Default();
};

TEST_F(RecordFileTest, MappedAndPlainFilesHaveTheSameBytes) {
  const auto payload = [](uint64_t i) {
    return std::string(i % 997 == 0 ? 70'000 : i % 1500, static_cast<char>(i));
  };
  constexpr uint64_t kRecords = 12'000;
  std::vector<std::string> contents;
  for (const WriteMode mode :
       {WriteMode::kPlain, WriteMode::kTable, WriteMode::kLog, WriteMode::kMappedLog}) {
    RecordWriter writer = Create(mode);
    for (uint64_t i = 1; i <= kRecords; ++i) {
      ASSERT_OK(writer.Append(i, payload(i)));
      ASSERT_OK(i % 5000 == 0 ? writer.Sync() : Status());
    }
    // While it is open, as after a crash.
    RecordReader reader = Open();
    for (uint64_t i = 1; i <= kRecords; ++i) {
      const std::optional<Record> record = reader.Next().value();
      ASSERT_TRUE(record && record->number == i && record->payload == payload(i)) << i;
    }
    EXPECT_FALSE(reader.Next().value());
    EXPECT_FALSE(reader.damaged());
    ASSERT_OK(writer.Close());
    contents.push_back(Bytes());
  }
  for (const std::string& content : contents) EXPECT_TRUE(content == contents[0]);
}

TEST_F(RecordFileTest, ALogThatIsSyncedOftenSeldomGrows) {
  for (const WriteMode mode : {WriteMode::kLog, WriteMode::kMappedLog}) {
    RecordWriter writer = Create(mode);
    constexpr uint64_t kRecords = 12'000;
    const auto payload = [](uint64_t i) { return std::string(100, static_cast<char>(i | 1)); };
    std::set<uint64_t> sizes;
    for (uint64_t i = 1; i <= kRecords; ++i) {
      ASSERT_OK(writer.Append(i, payload(i)));
      if (i > 4000 && i < 8000) continue;  // long enough for a mapping
      ASSERT_OK(writer.Sync());
      sizes.insert(std::filesystem::file_size(path_));
    }
    EXPECT_LT(sizes.size(), 50);
    RecordReader reader = Open();
    for (uint64_t i = 1; i <= kRecords; ++i)
      ASSERT_EQ(reader.Next().value().value().payload, payload(i));
    EXPECT_FALSE(reader.Next().value() || reader.damaged());
    ASSERT_OK(writer.Close());
    EXPECT_EQ(std::filesystem::file_size(path_), writer.size());
  }
}

TEST_F(RecordFileTest, AMarkerIsFoundPastDamageAtAnyByte) {
  RecordWriter writer = Create();
  const uint64_t start = writer.size();
  ASSERT_OK(writer.Append(1, "first"));
  ASSERT_OK(writer.Append(2, std::string(30, '\2')));
  const uint64_t end = writer.size();
  ASSERT_OK(writer.AppendMarker(2));
  const std::string good = Bytes();
  for (uint64_t offset = start; offset < end; ++offset) {
    std::string bytes = good;
    bytes[offset] ^= 0x10;
    SetBytes(bytes);
    RecordReader reader = Open();
    while (reader.Next().value()) {
    }
    EXPECT_TRUE(reader.damaged());
    EXPECT_LE(reader.offset(), offset);
    EXPECT_EQ(reader.HighestLaterMarker().value(), 2U) << offset;
  }
}

TEST_F(RecordFileTest, AMarkerInsideAValueIsNoMarker) {
  ASSERT_OK(Create().AppendMarker(77));
  const std::string copy_of_a_log = Bytes();
  ASSERT_OK(Create().Append(1, copy_of_a_log + "tail"));
  SetBytes(Bytes().substr(0, Bytes().size() - 1));
  RecordReader reader = Open();
  EXPECT_FALSE(reader.Next().value());
  EXPECT_EQ(reader.HighestLaterMarker().value(), 0U);
}

TEST_F(RecordFileTest, ARenamedLogIsRefused) {
  Create();
  EXPECT_ERROR(RecordReader::Open(files_->OpenFile(path_).value(), path_, LogId(2)),
               StatusCode::kCorruption);
}

TEST(Edit, RoundTripsAndSkipsOnlyWhatItMay) {
  Edit edit;
  edit.next_file_number = 9;
  edit.next_family_id = 3;
  edit.durable = 500;
  edit.log_base = 400;
  edit.families[2] = {"name",
                      {4096, 128, 8192, Compression::kNone, FilterKind::kRibbon, 7.5, 6, false}};
  edit.flushed[2] = 450;
  edit.tables[5] = {2, 4, 1000, UINT64_MAX, std::string("\0floor", 6)};
  edit.logs[8] = kMaxSequence;
  edit.dropped_families = {1};
  edit.removed_files = {2, 3};
  std::string bytes = edit.Encode();
  EXPECT_TRUE(Edit::Decode(bytes, "MANIFEST", 0).value() == edit);
  EXPECT_ERROR(Edit::Decode(bytes.substr(0, bytes.size() - 1), "MANIFEST", 24),
               StatusCode::kCorruption, {"MANIFEST", "24"});

  PutSection(bytes, 100, "from a later release");
  EXPECT_TRUE(Edit::Decode(bytes, "MANIFEST", 0).value() == edit);
  PutSection(bytes, 101, "from a later release");
  EXPECT_ERROR(Edit::Decode(bytes, "MANIFEST", 0), StatusCode::kUnsupportedVersion);
}

}  // namespace
}  // namespace tamis::internal
