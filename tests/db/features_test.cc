// The manifest's list of the features that a reader needs.

#include <gtest/gtest.h>

#include <string>

#include "db/store/folder/folder_store.h"
#include "tamis/db.h"
#include "tamis/repair.h"
#include "tamis/verify.h"
#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/temp_dir.h"
#include "util/coding.h"

namespace tamis::internal {
namespace {

uint64_t FirstTag(const Edit& edit) {
  const std::string bytes = edit.Encode();
  return Decoder(bytes).Varint();
}

// The first release refuses an odd tag that it does not know, and it knows those up to 13.
TEST(Features, ComeFirstUnderAnOddTagAndTakeNoRoomIfThereAreNone) {
  Edit edit;
  const size_t size = edit.Encode().size();
  EXPECT_EQ(FirstTag(edit), 1U);
  EXPECT_EQ(size, 7U);  // It is only the counters: a tag, a size and five zeros.
  edit.features = {"ab"};
  EXPECT_EQ(FirstTag(edit), 15U);
  EXPECT_EQ(edit.Encode().size(), size + 5);
}

TEST(Features, StayOnceTheyAreEntered) {
  Edit state;
  for (const char* feature : {"b", "a"}) {
    Edit edit;
    edit.features = {feature};
    state.Apply(edit);
  }
  state.Apply({});
  EXPECT_EQ(state.features, (std::set<std::string>{"a", "b"}));
}

TEST(Features, AnUnknownOneIsNamedAndNothingTouchesTheDatabase) {
  const test::TempDir dir;
  ASSERT_OK(Db::Open(dir.path()).value().Put("key", "value"));
  const Logger silent;
  FolderStore store(dir.path(), {}, silent, [] { return uint64_t{1}; });
  Edit edit;
  edit.features = {"time travel"};
  ASSERT_OK(store.NewManifestWriter()->Commit(store.ReadManifest().value().state, edit));
  const std::string manifest = test::ReadFile(store.ManifestPath());

  for (const Status& status :
       {Db::Open(dir.path()).status(), Db::Open(dir.path(), {.read_only = true}).status(),
        RepairDatabase(dir.path()).status()}) {
    EXPECT_ERROR(status, StatusCode::kUnsupportedVersion, {"\"time travel\"", "later release"});
  }
  const VerifyReport report = VerifyDatabase(dir.path()).value();
  ASSERT_FALSE(report.problems.empty());
  EXPECT_EQ(report.problems.front().code, StatusCode::kUnsupportedVersion);
  EXPECT_EQ(test::ReadFile(store.ManifestPath()), manifest);
}

}  // namespace
}  // namespace tamis::internal
