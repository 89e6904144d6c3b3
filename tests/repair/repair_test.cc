#include "tamis/repair.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "db/admin/repair/table_remains.h"
#include "db/store/folder/folder_store.h"
#include "db/store/folder/manifest_file.h"
#include "tests/repair/specimen.h"
#include "tests/support/assertions.h"
#include "tests/support/manual_clock.h"
#include "tests/support/sanitizers.h"
#include "tests/support/simulated_file_system.h"
#include "tests/support/test_db.h"
#include "util/coding.h"
#include "util/hash.h"

namespace tamis::test {
namespace {

FolderImage CloseAndPhotograph(TestDb& db) {
  Must(db->Close());
  return db.Photograph();
}

// The log may still have writes to a family that was dropped.
Contents WithoutNameless(Contents contents) {
  std::erase_if(contents,
                [](const auto& family) { return family.first.starts_with("recovered-"); });
  return contents;
}

TEST(RepairTest, LeavesASoundDatabaseAsItIs) {
  const Specimen specimen(1);
  FolderImage without_lock = specimen.closed;
  without_lock.erase("LOCK");
  FolderImage torn = specimen.crashed;
  torn["MANIFEST"] += "half an edit";
  torn["999999.sst"] = "half a table";
  torn["999998.tmp"] = "scratch";
  torn["999997.log"] = "half a header";
  torn["MANIFEST.tmp"] = torn["WRITER_STATUS"] = torn["WRITER_STATUS.new"] = "half";
  for (auto& [name, bytes] : torn) {
    if (name.ends_with(".log")) bytes += std::string(300'000, '\0');
  }
  for (const FolderImage& image : {specimen.closed, specimen.crashed, without_lock, torn}) {
    const Patient patient(image);
    const RepairReport report = patient.Repair();
    EXPECT_EQ(Describe(report.problems), "");
    EXPECT_TRUE(report.actions.empty() && report.ranges.empty() && report.originals.empty());
    EXPECT_TRUE(ReadFolder(patient.path()) == image);
  }
}

TEST(RepairTest, NamesTheKeysThatADamagedPageOfDeletesRevives) {
  TestDb db({.family = FamilyOptions{.block_size = 256, .auto_compaction = false}});
  PutAndFlush(db->DefaultFamily(), NumberedRows(200));
  for (uint64_t i = 0; i < 200; ++i) ASSERT_OK(db->Delete(Key(i)));
  ASSERT_OK(db->Flush());
  const std::string table = Must(db->ListFiles()).at(0).name;
  FolderImage image = CloseAndPhotograph(db);
  FlipBit(image[table], MetadataOf(image[table]).chunks[0].data_size / 2);

  const Patient patient(image);
  const RepairReport report = patient.Repair();
  ASSERT_EQ(report.ranges.size(), 1);
  const SuspectRange& range = report.ranges[0];
  EXPECT_TRUE(range.may_be_revived);
  EXPECT_EQ(range.file, table);
  const Rows revived = Within(NumberedRows(200), range.keys);
  EXPECT_EQ(patient.Read().at("default"), revived);
  EXPECT_GT(revived.size(), 0);
  EXPECT_LT(revived.size(), 15);
  EXPECT_EQ(ReadFile(report.originals / table), image[table]);
  EXPECT_NE(ReadFile(report.originals / "REPORT.txt").find(range.keys.end_key().value()),
            std::string::npos);
  EXPECT_EQ(Describe(patient.Repair().problems), "");
}

// One table with nothing beneath it, whose pages are of every sort.
class LoneTableTest : public testing::TestWithParam<Compression> {
 protected:
  LoneTableTest() {
    Random random(1);
    rows_[""] = "";
    rows_[Key(500)] = random.Bytes(300'000);
    rows_[Key(600)] = std::string(100'000, '\1');
    for (uint64_t i = 700; i < 1000; ++i) rows_[Key(i)] = random.Bytes(40);
    TestDb db({.family = FamilyOptions{.block_size = 1024, .compression = GetParam()}});
    PutAndFlush(db->DefaultFamily(), rows_);
    name_ = Must(db->ListFiles()).at(0).name;
    image_ = CloseAndPhotograph(db);
    chunks_ = MetadataOf(image_[name_]).chunks;
  }

  // Gives the number of rows that are lost.
  size_t Repair() {
    const Patient patient(image_);
    report_ = patient.Repair();
    const Contents after = patient.Read();
    EXPECT_TRUE(DiffersOnlyAsNamed({{"default", rows_}}, after, report_));
    return rows_.size() - after.at("default").size();
  }

  Rows rows_ = NumberedRows(5000);
  std::string name_;
  FolderImage image_;
  std::vector<internal::ChunkLayout> chunks_;
  RepairReport report_;
};
INSTANTIATE_TEST_SUITE_P(Codecs, LoneTableTest,
                         testing::Values(Compression::kNone, Compression::kSnappy));

TEST_P(LoneTableTest, FiltersIndexesAndTheFooterAreRebuiltWithNoLoss) {
  ASSERT_GT(chunks_.size(), 1);
  for (const internal::ChunkLayout& chunk : chunks_) {
    FlipBit(image_[name_], chunk.filter_offset());
    FlipBit(image_[name_], chunk.index_offset());
  }
  image_[name_].replace(image_[name_].size() - 32, 32, 32, '\0');
  EXPECT_EQ(Repair(), 0);
  EXPECT_TRUE(report_.ranges.empty());

  const Patient patient(image_);
  patient.Repair();
  const FileInfo file = Must(Must(patient.Open()).ListFiles()).at(0);
  EXPECT_GT(file.filter_bytes, rows_.size());
}

TEST_P(LoneTableTest, NoiseInTheFooterIsNotALaterVersion) {
  image_[name_].replace(image_[name_].size() - 32, 24, Random(1).Bytes(24));
  EXPECT_EQ(Repair(), 0);
}

TEST_P(LoneTableTest, PagesAreFoundWithoutTheMetadata) {
  image_[name_].resize(chunks_.back().filter_offset());
  EXPECT_EQ(Repair(), 0);
  ASSERT_EQ(report_.ranges.size(), 1);
  EXPECT_EQ(report_.ranges[0].keys.end_key(), Key(4999) + '\0');
}

TEST_P(LoneTableTest, AHoleCostsOnlyThePagesInItEvenWithoutTheirIndex) {
  image_[name_].replace(chunks_.back().offset + 2000, 512, 512, '\0');
  const size_t with_index = Repair();
  EXPECT_GT(with_index, 0);
  EXPECT_LT(with_index, 50);
  FlipBit(image_[name_], chunks_.back().index_offset());
  EXPECT_EQ(Repair(), with_index);
  ASSERT_EQ(report_.ranges.size(), 1);
  EXPECT_FALSE(report_.ranges[0].may_be_revived);
  EXPECT_EQ(Within(rows_, report_.ranges[0].keys).size(), with_index);
}

TEST(RepairTest, NamesTheKeysOfATableThatIsMissingEmptyOrNoise) {
  const std::string stem(100, '\xFF');
  for (const std::string& prefix : {std::string(), "long" + stem, stem}) {
    TestDb db({.family = ManualFamily()});
    PutAndFlush(db->DefaultFamily(), {{prefix + "b", "1"}, {prefix + "c", "2"}});
    PutAndFlush(db->DefaultFamily(), {{"a", "3"}});
    const std::string table = Must(db->ListFiles()).at(1).name;
    const Contents before = ContentsOf(*db);
    std::vector<FolderImage> images(3, CloseAndPhotograph(db));
    images[0].erase(table);
    images[1][table].clear();
    images[2][table] = Random(1).Bytes(images[2][table].size());
    for (const FolderImage& image : images) {
      const Patient patient(image);
      const RepairReport report = patient.Repair();
      EXPECT_TRUE(DiffersOnlyAsNamed(before, patient.Read(), report));
      ASSERT_EQ(report.ranges.size(), 1);
      EXPECT_FALSE(report.ranges[0].keys.Contains("a"));
      EXPECT_EQ(patient.Read().at("default"), (Rows{{"a", "3"}}));
    }
  }
}

TEST(RepairTest, SalvagesTheLogRecordsAfterADamagedOne) {
  TestDb db({.map_log = false});
  const Family other = Must(db->OpenFamily("other"));
  Rows rows = NumberedRows(100);
  PutAll(db->DefaultFamily(), rows);
  PutAndFlush(other, {{"flushed", "later"}});
  FolderImage image = CloseAndPhotograph(db);
  const std::string log = NamesEndingIn(db.path(), ".log").at(0);

  // Neither the header nor the salt in it costs a write.
  for (const size_t offset : {0U, 9U, 13U, 20U}) {
    FolderImage headless = image;
    FlipBit(headless[log], offset);
    const Patient patient(headless);
    EXPECT_TRUE(patient.Repair().ranges.empty());
    EXPECT_EQ(patient.Read().at("default"), rows);
  }

  FlipBit(image[log], image[log].find(Key(50)));
  const Patient patient(image);
  const RepairReport report = patient.Repair();
  rows.erase(Key(50));
  EXPECT_EQ(patient.Read(), (Contents{{"default", rows}, {"other", {{"flushed", "later"}}}}));
  ASSERT_EQ(report.ranges.size(), 1);
  EXPECT_EQ(report.ranges[0].family, "default");
  EXPECT_EQ(report.ranges[0].file, log);
}

TEST(RepairTest, NamesTheLossOfALogThatIsMissingOrCutShort) {
  TestDb db({.map_log = false});
  PutAll(db->DefaultFamily(), NumberedRows(10));
  const FolderImage crashed = db.Photograph();
  const std::string log = NamesEndingIn(db.path(), ".log").at(0);
  std::vector<FolderImage> images{crashed, CloseAndPhotograph(db), db.Photograph()};
  images[0].erase(log);
  images[1].erase(log);
  images[2][log].resize(images[2][log].find(Key(5)) - 23);
  for (const FolderImage& image : images) {
    const Patient patient(image);
    const RepairReport report = patient.Repair();
    ASSERT_EQ(report.problems.size(), 1) << Describe(report.problems);
    EXPECT_EQ(report.problems[0].file, log);
    EXPECT_TRUE(DiffersOnlyAsNamed({{"default", NumberedRows(10)}}, patient.Read(), report));
    EXPECT_EQ(patient.Read().at("default").size(), image.contains(log) ? 5 : 0);
  }
}

TEST(RepairTest, NamesTheLossOfALogWhoseHeaderIsWipedOut) {
  TestDb db({.map_log = false});
  const std::string log = NamesEndingIn(db.path(), ".log").at(0);
  const FolderImage unwritten = db.Photograph();
  PutAll(db->DefaultFamily(), NumberedRows(100));
  ASSERT_OK(db->Put("last", "synced", {.sync = true}));
  FolderImage image = db.Photograph();
  image[log].replace(0, 512, 512, '\0');
  const Patient patient(image);
  const RepairReport report = patient.Repair();
  EXPECT_TRUE(DiffersOnlyAsNamed(ContentsOf(*db), patient.Read(), report));

  // One bit leaves no doubt that a log was empty.
  for (const size_t offset : {0U, 9U, 13U, 20U}) {
    image = unwritten;
    FlipBit(image[log], offset);
    EXPECT_TRUE(Patient(image).Repair().ranges.empty()) << offset;
  }
}

TEST(RepairTest, SavesTheWritesToAFamilyThatACutManifestLacks) {
  TestDb db({.map_log = false});
  const std::string earlier = db.Photograph().at("MANIFEST");
  ASSERT_OK(Must(db->OpenFamily("late")).Put("key", "value"));
  FolderImage image = CloseAndPhotograph(db);
  image["MANIFEST"] = earlier;
  const Patient patient(image);
  const RepairReport report = patient.Repair();
  ASSERT_EQ(report.problems.size(), 1);
  EXPECT_EQ(report.problems[0].file, "MANIFEST");
  EXPECT_EQ(report.ranges.size(), 2);
  EXPECT_EQ(patient.Read(), (Contents{{"default", {}}, {"recovered-1", {{"key", "value"}}}}));
}

TEST(RepairTest, AFalseFooterDoesNotHaveAWholeTableReadAtOnce) {
  TestDb db;
  // With metadata of some megabytes in the second.
  Random random(1);
  for (uint64_t i = 0; i < 100; ++i) ASSERT_OK(db->Put(Key(i), random.Bytes(60'000)));
  ASSERT_OK(db->Flush());
  for (uint64_t i = 0; i < 90; ++i) {
    const std::string key = Key(i) + random.Bytes(10'000);
    ASSERT_OK(db->DeleteRange(KeyRange::Between(key, key + "z")));
  }
  ASSERT_OK(db->Flush());
  const FolderImage image = CloseAndPhotograph(db);
  const std::vector<std::string> tables = NamesEndingIn(db.path(), ".sst");
  const auto find_metadata = [&](const std::string& name, size_t first_zero) {
    std::string bytes = image.at(name);
    bytes.replace(bytes.size() - internal::kFooterSize + first_zero, 8, 8, '\0');
    WriteFile(db.path() / name, bytes);
    db.files().ResetCounts();
    const internal::Logger silent;
    const std::shared_ptr<FileSystem> files(std::shared_ptr<void>(), &db.files());
    internal::FolderStore store(db.path(), {.file_system = files}, silent, nullptr);
    auto remains = Must(internal::TableRemains::Open(store, std::stoull(name)));
    return Must(remains.FindMetadata({})).has_value();
  };
  EXPECT_TRUE(find_metadata(tables.at(0), 0));
  EXPECT_LT(db.files().bytes(FileOp::kRead), 3 << 20);
  EXPECT_GT(image.at(tables.at(1)).size(), 1 << 20);
  EXPECT_TRUE(find_metadata(tables.at(1), 16));
}

TEST(RepairTest, KeepsToTheLimitOnOpenFiles) {
  TestDb db({.family = ManualFamily()});
  const Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 100, 3);
  FolderImage image = CloseAndPhotograph(db);
  image.erase("MANIFEST");
  const Patient patient(image);
  const auto files = std::make_shared<WatchedFileSystem>();
  EXPECT_EQ(Must(VerifyDatabase(patient.path(), {.file_system = files})).tables, 100);
  EXPECT_EQ(files->most_readable_files(), 1);
  ASSERT_OK(RepairDatabase(patient.path(), {.max_open_files = 16, .file_system = files}));
  EXPECT_LE(files->most_readable_files(), 17);
  EXPECT_EQ(files->open_files(), 0);
  EXPECT_EQ(patient.Read().at("default"), rows);
}

// Wipes a sector, cuts the file short or removes it.
void Maul(FolderImage& image, const std::string& name, Random& random) {
  std::string& bytes = image[name];
  const size_t offset = random.Below(bytes.size()) / 512 * 512;
  const size_t size = std::min<size_t>(512, bytes.size() - offset);
  if (random.OneIn(6)) {
    image.erase(name);
  } else if (random.OneIn(5)) {
    bytes.resize(random.Below(bytes.size()));
  } else {
    bytes.replace(offset, size, random.OneIn(2) ? std::string(size, '\0') : random.Bytes(size));
  }
}

TEST(RepairTest, NamesEveryKeyThatHeavyDamageChanges) {
  for (uint64_t seed = 0; seed < (kSanitized ? 1 : 4); ++seed) {
    const Specimen specimen(seed);
    Random random(seed);
    for (int trial = 0; trial < 10 && !HasFailure(); ++trial) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", trial " + std::to_string(trial));
      FolderImage image = specimen.closed;
      for (const auto& [name, bytes] : specimen.closed) {
        if (!bytes.empty() && name != "MANIFEST" && random.OneIn(8)) Maul(image, name, random);
      }
      const Patient patient(image, specimen.options);
      const RepairReport report = patient.Repair();
      EXPECT_TRUE(DiffersOnlyAsNamed(specimen.contents, patient.Read(), report));

      // Now whole families may be gone, but what is left is sound.
      Maul(image, "MANIFEST", random);
      const Patient worse(image, specimen.options);
      worse.Repair();
      EXPECT_TRUE(worse.Read().contains("default"));
    }
  }
}

TEST(RepairTest, RebuildsALostManifestToTheSameRows) {
  size_t floors = 0;
  size_t loads = 0;
  for (uint64_t seed = 0; seed < (kSanitized ? 8 : 30) && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Specimen specimen(seed);
    Patient patient(specimen.closed, specimen.options);
    const auto manifest = Must(internal::ReadManifestFile(*FileSystem::Default(), patient.path()));
    for (const auto& [number, table] : manifest.state.tables) {
      floors += table.floor.empty() ? 0U : 1U;
      loads += table.load_sequence == 0 ? 0U : 1U;
    }
    std::filesystem::remove(patient.path() / "MANIFEST");
    patient.Repair();
    EXPECT_TRUE(DiffersOnlyAsNamed(specimen.contents, patient.Read(), {}));
    EXPECT_EQ(WithoutNameless(patient.Read()).size(), specimen.contents.size());

    const Db db = Must(patient.Open());
    EXPECT_EQ(Must(db.FindFamily("prefixed")).options().prefix_length, Specimen::kPrefixLength);
    Rows rows = specimen.contents.at("default");
    for (const auto& [key, value] : NumberedRows(100, 0, 5))
      ASSERT_OK(db.Put(key, rows[key] = value));
    ASSERT_OK(db.Compact());
    EXPECT_TRUE(Holds(db.DefaultFamily(), rows));
  }
  EXPECT_GT(floors, 0);
  EXPECT_GT(loads, 0);
}

TEST(RepairTest, WithoutTheManifestValuesStillExpireAndFamiliesKeepTheirData) {
  const auto clock = std::make_shared<ManualClock>();
  TestDb db({.clock = clock});
  ASSERT_OK(db->Put("brief", "value", {.ttl = std::chrono::seconds(10)}));
  ASSERT_OK(db->Flush());
  PutAndFlush(Must(db->OpenFamily("twice")), {{"old", "1"}});
  const FolderImage before_drop = db.Photograph();
  ASSERT_OK(db->DropFamily("twice"));
  PutAndFlush(Must(db->OpenFamily("twice")), {{"new", "2"}});
  ASSERT_OK(Must(db->OpenFamily("unflushed")).Put("key", "3"));
  FolderImage image = CloseAndPhotograph(db);
  for (const auto& file : before_drop) {
    if (file.first.ends_with(".sst")) image.insert(file);
  }
  image.erase("MANIFEST");

  const Patient patient(image, {.clock = clock});
  EXPECT_EQ(patient.Repair().ranges.size(), 3);
  Contents contents{{"default", {{"brief", "value"}}},
                    {"twice", {{"new", "2"}}},
                    {"recovered-3", {{"key", "3"}}}};
  EXPECT_EQ(patient.Read(), contents);
  clock->Move(std::chrono::seconds(10));
  contents["default"].clear();
  EXPECT_EQ(patient.Read(), contents);
}

TEST(RepairTest, AManifestCutAnywhereLosesNoRow) {
  const Specimen specimen(3);
  const size_t size = specimen.closed.at("MANIFEST").size();
  for (size_t kept = 0; kept < size && !HasFailure(); kept += size / (kSanitized ? 5 : 25)) {
    FolderImage image = specimen.closed;
    image["MANIFEST"].resize(kept);
    const Patient patient(image, specimen.options);
    patient.Repair();
    EXPECT_TRUE(DiffersOnlyAsNamed(specimen.contents, patient.Read(), {})) << kept;
  }
}

// With a damaged table and log; and the same without the manifest.
std::vector<FolderImage> DamagedImages() {
  TestDb db({.family = ManualFamily(), .map_log = false});
  FlushOverlappingRuns(db->DefaultFamily(), 3, 100);
  Must(db->DeleteRange(KeyRange::Before(Key(50))));
  for (uint64_t i = 0; i < 10; ++i) Must(db->Put(Key(i % 4), Value(1000 + i)));
  std::vector<FolderImage> images(2, CloseAndPhotograph(db));
  const std::string log = NamesEndingIn(db.path(), ".log").back();
  for (FolderImage& image : images) {
    FlipBit(image[NamesEndingIn(db.path(), ".sst").at(1)], 5);
    FlipBit(image[log], image[log].find(Value(1008)));
  }
  images[1].erase("MANIFEST");
  return images;
}

TEST(RepairTest, CutShortAtAnyCallItCanBeRunAgain) {
  for (const FolderImage& image : DamagedImages()) {
    const Patient undisturbed(image);
    undisturbed.Repair();
    const Contents wanted = undisturbed.Read();
    const std::string wanted_report = ReadFile(undisturbed.path() / "originals-1/REPORT.txt");
    for (uint64_t last_call = 0, calls = 0; calls >= last_call && !HasFailure(); ++last_call) {
      SCOPED_TRACE("after call " + std::to_string(last_call));
      const Patient patient(image);
      const auto files = std::make_shared<WatchedFileSystem>();
      calls = 0;
      files->Intercept([&](const FileCall& call) {
        // Copies take more calls than links.
        const bool fails = ++calls > last_call || call.Is(FileOp::kLink, ".log");
        return fails ? InjectedError(StatusCode::kIoError, call) : Status();
      });
      const bool finished = RepairDatabase(patient.path(), {.file_system = files}).ok();
      const RepairReport second = patient.Repair();
      EXPECT_TRUE(!finished || second.problems.empty());
      EXPECT_EQ(patient.Read(), wanted);
      if (second.problems.empty()) {
        EXPECT_EQ(ReadFile(patient.path() / "originals-1/REPORT.txt"), wanted_report);
      }
    }
  }
}

TEST(RepairTest, AFailedCallLeavesNothingBehindOrSaysWhereTheReportIs) {
  for (const FolderImage& image : DamagedImages()) {
    const Patient undisturbed(image);
    undisturbed.Repair();
    const Contents wanted = undisturbed.Read();
    size_t in_doubt = 0;
    for (uint64_t turn = 1, calls = 1; calls + 1 >= turn && !HasFailure(); ++turn) {
      SCOPED_TRACE("call " + std::to_string(turn));
      const Patient patient(image);
      const auto files = std::make_shared<WatchedFileSystem>();
      calls = 0;
      files->Intercept([&](const FileCall& call) {
        return ++calls == turn ? InjectedError(StatusCode::kNoSpace, call) : Status();
      });
      const Status status = RepairDatabase(patient.path(), {.file_system = files}).status();
      if (status.ok() || status.message().ends_with("originals-1/REPORT.txt")) {
        in_doubt += status.ok() ? 0U : 1U;
        EXPECT_EQ(patient.Read(), wanted);
      } else {
        EXPECT_ERROR(status, StatusCode::kNoSpace);
        ASSERT_FALSE(exists(patient.path() / "originals-1"));
        EXPECT_TRUE(ReadFolder(patient.path()) == image);
      }
    }
    EXPECT_EQ(in_doubt, 1);  // the sync after the rename
  }
}

TEST(RepairTest, TheLatestOriginalsHaveTheHighestNumber) {
  const Patient patient(DamagedImages().at(0));
  create_directory(patient.path() / "originals-7");
  EXPECT_EQ(patient.Repair().originals, patient.path() / "originals-8");
}

std::shared_ptr<SimulatedDisk> DiskWith(const FolderImage& image) {
  const auto disk = std::make_shared<SimulatedDisk>();
  SimulatedFileSystem files(disk);
  Must(files.CreateDirectory("/db"));
  for (const auto& [name, bytes] : image) {
    const auto file = Must(files.CreateFile("/db/" + name, WriteMode::kPlain));
    Must(file->Append(bytes));
    Must(file->Sync());
  }
  Must(files.SyncDirectory("/db"));
  Must(files.SyncDirectory("/"));
  return disk;
}

TEST(RepairTest, PowerLossAtAnyCallLosesNoOriginalAndItCanBeRunAgain) {
  Random random(1);
  for (const FolderImage& image : DamagedImages()) {
    const auto disk = DiskWith(image);
    std::vector<std::shared_ptr<SimulatedDisk>> crashes;
    const auto files = std::make_shared<SimulatedFileSystem>(disk);
    files->Intercept([&](const FileCall& call) {
      for (int i = 0; i < 4 && ChangesDisk(call.op); ++i)
        crashes.push_back(disk->AfterPowerLoss(random));
      return SimulatedFault();
    });
    ASSERT_OK(RepairDatabase("/db", {.file_system = files}));
    const Options finished{.file_system =
                               std::make_shared<SimulatedFileSystem>(disk->AfterPowerLoss(random))};
    EXPECT_EQ(Describe(Must(VerifyDatabase("/db", finished)).problems), "");
    const Contents wanted =
        ContentsOf(Must(Db::Open("/db", {.read_only = true, .file_system = finished.file_system})));

    for (const auto& crashed : crashes) {
      const Options options{.read_only = true,
                            .file_system = std::make_shared<SimulatedFileSystem>(crashed)};
      ASSERT_OK(RepairDatabase("/db", {.file_system = options.file_system}));
      EXPECT_EQ(ContentsOf(Must(Db::Open("/db", options))), wanted);
      for (const auto& file : image) {
        const auto has_it = [&](const char* folder) {
          const auto inode = crashed->Find(folder + file.first);
          return inode != nullptr && inode->bytes.cached() == file.second;
        };
        EXPECT_TRUE(has_it("/db/") || has_it("/db/originals-1/") || has_it("/db/originals-2/"))
            << file.first;
      }
    }
  }
}

TEST(RepairTest, RefusesWhatIsNotDamageAndChangesNothing) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(10));
  EXPECT_ERROR(RepairDatabase(db.path()), StatusCode::kLocked);
  EXPECT_ERROR(RepairDatabase(db.path() / "none"), StatusCode::kNotFound);
  EXPECT_ERROR(RepairDatabase(db.path(), {.read_only = true}), StatusCode::kInvalidArgument);
  FolderImage image = CloseAndPhotograph(db);
  const auto expect_refusal = [](const FolderImage& files, StatusCode code,
                                 const Options& options) {
    const Patient patient(files);
    EXPECT_ERROR(RepairDatabase(patient.path(), options), code);
    EXPECT_TRUE(ReadFolder(patient.path()) == files);
  };
  expect_refusal({{"000003.log", "the log of another program, long enough"}},
                 StatusCode::kCorruption, {});
  expect_refusal({{"CURRENT", "MANIFEST-000002\n"}, {"LOCK", ""}}, StatusCode::kInvalidArgument,
                 {});

  std::string& table = image[NamesEndingIn(db.path(), ".sst").at(0)];
  FlipBit(table, 5);
  FolderImage with_stray = image;
  with_stray["4611686018427387000.tmp"] = "";
  expect_refusal(with_stray, StatusCode::kCorruption, {});
  const auto files = std::make_shared<WatchedFileSystem>();
  files->Fail(FileOp::kRead, ".sst", StatusCode::kIoError);
  expect_refusal(image, StatusCode::kIoError, {.file_system = files});
  std::string& manifest = image["MANIFEST"];
  manifest[8] = 2;
  internal::Store(&manifest[12],
                  internal::Checksum(manifest.substr(0, 12) + manifest.substr(16, 8), 0));
  expect_refusal(image, StatusCode::kUnsupportedVersion, {});
}

}  // namespace
}  // namespace tamis::test
