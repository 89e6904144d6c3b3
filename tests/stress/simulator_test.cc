// The simulated file system loses all that it may, and nothing that it may not.

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "tests/support/assertions.h"
#include "tests/support/simulated_file_system.h"

namespace tamis::test {
namespace {

class SimulatorTest : public testing::Test {
 protected:
  using Kind = SimulatedFault::Kind;
  using Effect = SimulatedFault::Effect;
  using Outcomes = std::set<std::string>;

  // Its name and `bytes` are synced.
  std::unique_ptr<WritableFile> Create(const std::filesystem::path& path, std::string_view bytes) {
    std::unique_ptr<WritableFile> file = Must(files_.CreateFile(path, WriteMode::kPlain));
    Must(file->Append(bytes));
    Must(file->Sync());
    Must(files_.SyncDirectory(path.parent_path()));
    return file;
  }

  void FailNext(SimulatedFault fault) {
    files_.Intercept([fault](const FileCall&) mutable { return std::exchange(fault, {}); });
  }

  std::string Bytes(const std::filesystem::path& path) const {
    return disk_->Find(path)->bytes.cached();
  }

  // What power loss can leave of the file, or of the directory as "name=bytes ".
  Outcomes AfterPowerLoss(const std::filesystem::path& path) {
    Outcomes outcomes;
    for (int i = 0; i < 2000; ++i) {
      const std::shared_ptr<Inode> inode = disk_->AfterPowerLoss(random_)->Find(path);
      std::string outcome = inode->bytes.cached();
      if (inode->directory) {
        for (const auto& [name, child] : inode->directory->entries())
          outcome += name + "=" + child->bytes.cached() + " ";
      }
      outcomes.insert(outcome);
    }
    return outcomes;
  }

  Random random_{1};
  const std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  SimulatedFileSystem files_{disk_};
};

TEST_F(SimulatorTest, PowerLossCutsTearsAndReordersOnlyUnsyncedBytes) {
  const auto file = Create("/f", "synced..");
  ASSERT_OK(file->Append("first...second.."));
  const Outcomes outcomes = AfterPowerLoss("/f");
  for (const std::string& outcome : outcomes) EXPECT_TRUE(outcome.starts_with("synced.."));
  EXPECT_TRUE(outcomes.contains("synced.."));
  EXPECT_TRUE(outcomes.contains("synced..fir"));
  EXPECT_TRUE(outcomes.contains("synced.." + std::string(8, '\0') + "second.."));
  EXPECT_TRUE(outcomes.contains("synced..first...second.."));
  ASSERT_OK(file->Sync());
  EXPECT_EQ(AfterPowerLoss("/f"), Outcomes{"synced..first...second.."});
}

TEST_F(SimulatorTest, AMappedLogEndsInZerosUntilItIsClosed) {
  const auto file = Must(files_.CreateFile("/f", WriteMode::kMappedLog));
  ASSERT_OK(file->Append("ab"));
  std::string bytes(Must(files_.FileSize("/f")), '?');
  ASSERT_GT(bytes.size(), 2);
  EXPECT_EQ(Must(Must(files_.OpenFile("/f"))->Read(0, bytes)), bytes.size());
  EXPECT_EQ(bytes, "ab" + std::string(bytes.size() - 2, '\0'));
  ASSERT_OK(file->Close());
  EXPECT_EQ(Must(files_.FileSize("/f")), 2);
}

TEST_F(SimulatorTest, PowerLossMayUndoATruncation) {
  Create("/f", "old");
  ASSERT_OK(files_.CreateFile("/f", WriteMode::kPlain));
  EXPECT_EQ(AfterPowerLoss("/f"), (Outcomes{"", "o", "ol", "old"}));
}

TEST_F(SimulatorTest, PowerLossForgetsEachChangeOfADirectoryOnItsOwn) {
  Create("/a", "1");
  Create("/b", "2");
  Create("/c", "3");
  ASSERT_OK(files_.RenameFile("/a", "/b"));
  ASSERT_OK(files_.LinkFile("/c", "/d"));
  ASSERT_OK(files_.RemoveFile("/c"));
  Outcomes expected;
  for (const std::string renamed : {"a=1 b=2 ", "b=1 "}) {
    for (const char* rest : {"", "c=3 ", "d=3 ", "c=3 d=3 "}) expected.insert(renamed + rest);
  }
  EXPECT_EQ(AfterPowerLoss("/"), expected);
  ASSERT_OK(files_.SyncDirectory("/"));
  EXPECT_EQ(AfterPowerLoss("/"), Outcomes{"b=1 d=3 "});
}

TEST_F(SimulatorTest, ASyncDoesNotSaveTheNameOfWhatItSyncs) {
  ASSERT_OK(files_.CreateDirectory("/d"));
  Create("/d/f", "1");
  ASSERT_OK(Must(files_.CreateFile("/f", WriteMode::kPlain))->Sync());
  EXPECT_EQ(AfterPowerLoss("/"), (Outcomes{"", "d= ", "f= ", "d= f= "}));
}

TEST_F(SimulatorTest, PagesThatAFailedSyncDroppedAreReadableButNeverStored) {
  const std::string data(100, 'x');
  int lost = 0;
  int unreadable = 0;
  for (int i = 0; i < 20; ++i) {
    for (const Effect effect : {Effect::kPart, Effect::kPartAndEvict}) {
      const auto file = Create("/f", "");
      ASSERT_OK(file->Append(data));
      FailNext({Kind::kIoError, effect});
      EXPECT_ERROR(file->Sync(), StatusCode::kIoError, {"/f"});
      ASSERT_OK(file->Sync());
      EXPECT_TRUE(Bytes("/f") == data || effect == Effect::kPartAndEvict);
      unreadable += Bytes("/f") != data;
      lost += disk_->AfterPowerLoss(random_)->Find("/f")->bytes.cached() != data;
    }
  }
  EXPECT_GT(unreadable, 0);
  EXPECT_GT(lost, unreadable);
  EXPECT_EQ(files_.uses_after_failed_sync(), 40);
}

TEST_F(SimulatorTest, AFailedCallDoesNothingAPartOrAll) {
  const auto file = Create("/f", "");
  FailNext({Kind::kTooManyFiles});
  EXPECT_ERROR(files_.CreateFile("/g", WriteMode::kPlain), StatusCode::kIoError, {"Too many"});
  EXPECT_ERROR(files_.OpenFile("/g"), StatusCode::kNotFound);
  FailNext({Kind::kNoSpace, Effect::kPart});
  EXPECT_ERROR(file->Append(std::string(1000, 'x')), StatusCode::kNoSpace);
  EXPECT_GT(Bytes("/f").size(), 0);
  EXPECT_LT(Bytes("/f").size(), 1000);
  FailNext({Kind::kIoError, Effect::kAll});
  EXPECT_ERROR(files_.RenameFile("/f", "/g"), StatusCode::kIoError);
  EXPECT_OK(files_.OpenFile("/g"));
  EXPECT_EQ(files_.failures(), 3);
}

TEST_F(SimulatorTest, SpaceReturnsWithTheLastNameAndDescriptor) {
  disk_->set_capacity(10);
  auto first = Create("/a", "123456");
  ASSERT_OK(files_.LinkFile("/a", "/b"));
  EXPECT_ERROR(Create("/c", "")->Append("abcdef"), StatusCode::kNoSpace);
  EXPECT_EQ(Bytes("/c"), "abcd");
  ASSERT_OK(files_.RemoveFile("/a"));
  ASSERT_OK(files_.RemoveFile("/b"));
  EXPECT_EQ(disk_->room(), 0);
  first.reset();
  EXPECT_EQ(disk_->room(), 6);
}

TEST_F(SimulatorTest, DeathKeepsUnsyncedBytesAndFreesLocksAndPins) {
  SimulatedFileSystem other(disk_);
  const auto file = Create("/f", "a");
  ASSERT_OK(file->Append("b"));
  const auto lock = Must(files_.LockFile("/lock"));
  EXPECT_ERROR(other.LockFile("/lock"), StatusCode::kLocked);
  const auto pins = Must(files_.OpenPins("/lock"));
  ASSERT_OK(pins->Pin(1, 4));
  ASSERT_OK(pins->Unpin(2, 3));
  for (uint64_t number = 1; number < 5; ++number)
    EXPECT_EQ(Must(lock->IsPinned(number)), number % 2 == 1);

  FailNext({Kind::kDeath});
  EXPECT_ERROR(file->Sync(), StatusCode::kIoError);
  EXPECT_ERROR(file->Append("c"), StatusCode::kIoError);
  EXPECT_EQ(disk_->AfterProcessDeath()->Find("/f")->bytes.cached(), "ab");
  EXPECT_TRUE(AfterPowerLoss("/f").contains("a"));
  EXPECT_FALSE(Must(Must(other.LockFile("/lock"))->IsPinned(1)));
}

}  // namespace
}  // namespace tamis::test
