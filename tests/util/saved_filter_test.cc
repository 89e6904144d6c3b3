#include "filter/saved_filter.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tamis/bloom_filter.h"
#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/temp_dir.h"
#include "tests/support/watched_file_system.h"
#include "util/coding.h"
#include "util/hash.h"

namespace tamis::test {
namespace {

class SavedFilter : public testing::Test {
 protected:
  static BloomFilter Filled(Result<BloomFilter> empty, int keys) {
    BloomFilter filter = Must(std::move(empty));
    for (int key = 0; key < keys; ++key) filter.Add(std::to_string(key));
    return filter;
  }

  std::string BytesOf(const BloomFilter& filter) const {
    Must(filter.Save(path_));
    return ReadFile(path_);
  }

  Result<BloomFilter> LoadBytes(const std::string& bytes) const {
    WriteFile(path_, bytes);
    return BloomFilter::Load(path_);
  }

  const TempDir dir_;
  const std::filesystem::path path_ = dir_.path() / "ein Sieb 篩.bf";
};

TEST_F(SavedFilter, LoadsAsItWasAndGoesOn) {
  // The largest has several parts, and the last one several stages.
  for (const auto& [create, keys] :
       {std::pair(&BloomFilter::Create, 1U), std::pair(&BloomFilter::Create, 1'000'000U),
        std::pair(&BloomFilter::CreateGrowing, 1U)}) {
    BloomFilter original = Filled(create(keys, 1e-4), 5000);
    BloomFilter loaded = Must(LoadBytes(BytesOf(original)));
    for (int key = 0; key < 5000; ++key) {
      ASSERT_TRUE(loaded.MayContain(std::to_string(key)));
      ASSERT_EQ(loaded.Add(key), original.Add(key));
    }
    EXPECT_TRUE(BytesOf(loaded) == BytesOf(original));
  }
}

// A change of any of these numbers makes saved filters lose keys, or stop merging with new ones.
TEST_F(SavedFilter, IsTheSameOnEveryMachine) {
  EXPECT_EQ(BloomKey("ada").hash(), 0x691D4463952C802FU);
  EXPECT_EQ(BloomKey(1815).hash(), 0x53878E939BEFB812U);
  EXPECT_EQ(BloomKey(-1815).hash(), 0x96EC38CE5BEDDF9CU);
  EXPECT_EQ(BloomKey(18.15).hash(), 0x1B532EAFB220467AU);
  const auto digest = [this](Result<BloomFilter> empty) {
    return internal::HashKey(BytesOf(Filled(std::move(empty), 3000)));
  };
  EXPECT_EQ(digest(BloomFilter::Create(3000, 0.01)), 0x41C8F06905888EF4U);
  EXPECT_EQ(digest(BloomFilter::Create(3000, 1e-6)), 0x13AFD2182F03AB3BU);
  EXPECT_EQ(digest(BloomFilter::CreateWithBits(50'000, 11)), 0xDCD36338BBF7E2EFU);
  EXPECT_EQ(digest(BloomFilter::CreateGrowing(1, 0.01)), 0x29DA0A0AA0F476FAU);
}

TEST_F(SavedFilter, AnyDamageIsAnError) {
  const std::string bytes = BytesOf(Filled(BloomFilter::CreateGrowing(1, 0.9), 1500));
  ASSERT_GT(Must(LoadBytes(bytes)).Info().capacity, 1024U) << "it has a second stage";
  for (size_t offset = 0; offset < bytes.size(); ++offset) {
    std::string flipped = bytes;
    FlipBit(flipped, offset);
    ASSERT_ERROR(LoadBytes(flipped), StatusCode::kCorruption, {path_.native()}) << offset;
    ASSERT_ERROR(LoadBytes(bytes.substr(0, offset)), StatusCode::kCorruption) << offset;
  }
  EXPECT_ERROR(LoadBytes(bytes + "\n"), StatusCode::kCorruption, {"bytes follow"});
  EXPECT_ERROR(LoadBytes("ada\nalan\n"), StatusCode::kCorruption, {"not a Tamis filter"});
  EXPECT_ERROR(BloomFilter::Load(dir_.path() / "none"), StatusCode::kNotFound, {"none"});
  EXPECT_FALSE(BloomFilter::Load(dir_.path()).ok());
}

TEST_F(SavedFilter, KeepsTheMarkOfLowerCase) {
  for (const auto create : {&BloomFilter::Create, &BloomFilter::CreateGrowing}) {
    BloomFilter filter = Filled(create(10, 0.01), 10);
    EXPECT_FALSE(Must(LoadBytes(BytesOf(filter))).lowercase());
    filter.MarkLowercase();
    const BloomFilter loaded = Must(LoadBytes(BytesOf(filter)));
    EXPECT_TRUE(loaded.lowercase());
    EXPECT_EQ(loaded.Info().grows, filter.Info().grows);
  }
}

TEST_F(SavedFilter, AUnionIsMarkedOnlyIfBothAre) {
  BloomFilter marked = Filled(BloomFilter::Create(10, 0.01), 10);
  BloomFilter plain = Filled(BloomFilter::Create(10, 0.01), 10);
  marked.MarkLowercase();
  Must(marked.Merge(Must(LoadBytes(BytesOf(marked)))));
  EXPECT_TRUE(marked.lowercase());
  Must(plain.Merge(marked));
  EXPECT_FALSE(plain.lowercase());
  Must(marked.Merge(plain));
  EXPECT_FALSE(marked.lowercase());
}

TEST_F(SavedFilter, ALaterVersionIsNamed) {
  std::string bytes = BytesOf(Filled(BloomFilter::Create(10, 0.01), 10));
  bytes[8] = 2;
  internal::Store(bytes.data() + 24, internal::Checksum(bytes.substr(0, 24), 0));
  EXPECT_ERROR(LoadBytes(bytes), StatusCode::kUnsupportedVersion, {"format 2"});
}

TEST_F(SavedFilter, AFailureAtAnyStepLeavesTheOldFileOrTheNew) {
  const std::string fresh = BytesOf(Filled(BloomFilter::Create(100, 0.01), 100));
  const auto stack =
      Must(internal::ReadBloomStack(*Must(FileSystem::Default()->OpenFile(path_)), path_));
  const std::string old = BytesOf(Filled(BloomFilter::Create(10, 0.01), 10));
  const std::vector<FileOp> steps = {FileOp::kCreate, FileOp::kAppend, FileOp::kAppend,
                                     FileOp::kAppend, FileOp::kAppend, FileOp::kSync,
                                     FileOp::kClose,  FileOp::kRename, FileOp::kSyncDirectory};
  for (size_t failing = 0; failing < steps.size(); ++failing) {
    WatchedFileSystem files;
    std::vector<FileOp> seen;
    files.Intercept([&](const FileCall& call) {
      seen.push_back(call.op);
      return seen.size() == failing + 1 ? InjectedError(StatusCode::kNoSpace, call) : Status();
    });
    EXPECT_ERROR(SaveBloomStack(*stack, files, path_), StatusCode::kNoSpace, {path_.native()});
    EXPECT_EQ(seen.at(failing), steps[failing]);
    const FolderImage expected = {{path_.filename(), failing + 1 < steps.size() ? old : fresh}};
    EXPECT_TRUE(ReadFolder(dir_.path()) == expected) << failing;
  }
}

TEST_F(SavedFilter, KeysThatComeDuringASaveAreCounted) {
  Must(Filled(BloomFilter::CreateGrowing(1, 0.01), 10).Save(path_));
  const auto stack =
      Must(internal::ReadBloomStack(*Must(FileSystem::Default()->OpenFile(path_)), path_));
  WatchedFileSystem files;
  int appends = 0;
  files.Intercept([&](const FileCall& call) {
    // The second is just before the lines are copied. These keys fill the stage and begin another.
    if (call.op == FileOp::kAppend && ++appends == 2) {
      for (int key = 0; key < 1500; ++key) stack->Add(BloomKey(key).hash());
    }
    return Status();
  });
  ASSERT_OK(SaveBloomStack(*stack, files, path_));
  BloomFilter loaded = Must(BloomFilter::Load(path_));
  for (int key = 0; key < 10; ++key) EXPECT_TRUE(loaded.MayContain(std::to_string(key)));
  for (int key = 2000; key < 3000; ++key) loaded.Add(key);
  EXPECT_LT(loaded.Info().false_positive_rate, 0.01);
}

TEST_F(SavedFilter, HasEveryKeyThatAnotherThreadHadAdded) {
  constexpr int kKeys = 40'000;
  BloomFilter filter = Must(BloomFilter::CreateGrowing(1, 1e-4));
  std::atomic<int> added = 0;
  const std::jthread adder([&] {
    for (int key = 0; key < kKeys; added = ++key) filter.Add(key);
  });
  for (int before = 0; before < kKeys;) {
    before = added;
    const BloomFilter loaded = Must(LoadBytes(BytesOf(filter)));
    for (int key = 0; key < before; ++key) ASSERT_TRUE(loaded.MayContain(key)) << key;
  }
}

TEST_F(SavedFilter, KeepsALinkAndPermissions) {
  namespace fs = std::filesystem;
  const BloomFilter filter = Filled(BloomFilter::Create(10, 0.01), 10);
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  WriteFile(path_, "");
  fs::permissions(path_, kPrivate);
  fs::create_symlink(path_, dir_.path() / "link");
  ASSERT_OK(filter.Save(dir_.path() / "link"));
  EXPECT_TRUE(fs::is_symlink(dir_.path() / "link"));
  EXPECT_EQ(fs::status(path_).permissions(), kPrivate);
  EXPECT_OK(BloomFilter::Load(path_));

  EXPECT_ERROR(filter.Save(dir_.path()), StatusCode::kInvalidArgument, {"not a file"});
  EXPECT_ERROR(filter.Save(dir_.path() / "none" / "f"), StatusCode::kNotFound, {"none/f"});
}

}  // namespace
}  // namespace tamis::test
