#include "tests/repair/specimen.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "tests/support/assertions.h"
#include "tests/support/manual_clock.h"
#include "tests/support/test_db.h"
#include "util/coding.h"

namespace tamis::test {
namespace {

void WriteSomething(const Family& family, Random& random, uint64_t step) {
  const uint64_t number = random.Below(Specimen::kKeys);
  const std::string key = Key(number);
  if (random.OneIn(150)) {
    Must(family.DeleteRange(random.OneIn(8) ? KeyRange::From(Key(Specimen::kKeys - 20))
                                            : KeyRange::Between(key, Key(number + 30))));
  } else if (random.OneIn(300)) {
    BulkLoader loader = family.NewBulkLoader();
    for (int i = 0; i < 150; ++i) Must(loader.Put(Key(random.Below(Specimen::kKeys)), Value(step)));
    Must(loader.Finish());
  } else if (random.OneIn(4)) {
    Must(family.Delete(key));
  } else if (random.OneIn(10)) {
    Must(family.Put(key, Value(step), {.ttl = std::chrono::seconds(1 + random.Below(2000))}));
  } else {
    Must(family.Put(key, Value(step, random.OneIn(100) ? 4000 : 40)));
  }
}

// A merge that stops leaves floors.
void CompactPartly(TestDb& db, const Family& family, uint64_t tables) {
  Must(family.Flush());
  uint64_t made = 0;
  db.files().Intercept([&](const FileCall& call) {
    const bool fails = call.Is(FileOp::kCreate, ".sst") && ++made > tables;
    return fails ? InjectedError(StatusCode::kNoSpace, call) : Status();
  });
  std::ignore = family.Compact();
  db.files().Intercept(nullptr);
}

}  // namespace

Contents ContentsOf(const Db& db) {
  Contents contents;
  for (const std::string& name : Must(db.ListFamilies()))
    contents[name] = Scan(Must(db.FindFamily(name)));
  return contents;
}

Specimen::Specimen(uint64_t seed) {
  const auto clock = std::make_shared<ManualClock>();
  options = {.map_log = false, .clock = clock};
  TestDb db(options, Scheduling::kStepped, seed);
  FamilyOptions prefixed = TinyFamily();
  prefixed.prefix_length = kPrefixLength;
  prefixed.compression = Compression::kNone;
  const FamilyOptions ribbon{.memstore_size = 32 << 10, .filter = FilterKind::kRibbon};
  std::vector<Family> families{Must(db->OpenFamily(kDefaultFamilyName, TinyFamily())),
                               Must(db->OpenFamily("prefixed", prefixed)),
                               Must(db->OpenFamily("again", ribbon))};
  Random random(seed);
  std::optional<Snapshot> snapshot;
  for (uint64_t step = 0; step < 2500; ++step) {
    if (step == 1000) {
      Must(db->DropFamily("again"));
      families.back() = Must(db->OpenFamily("again", ribbon));
      PutAndFlush(families.back(), NumberedRows(500));
    }
    WriteSomething(*random.Position(families), random, step);
    clock->Move(std::chrono::seconds(1));
    if (random.OneIn(10)) db.executor().Step();
    if (random.OneIn(400)) snapshot = db->GetSnapshot();
    if (random.OneIn(200)) snapshot.reset();
    if (random.OneIn(500)) CompactPartly(db, *random.Position(families), 1 + random.Below(3));
  }
  for (uint64_t steps = random.Below(12); steps > 0; --steps) db.executor().Step();
  Must(db->Put(Key(0), "last", {.sync = true}));
  contents = ContentsOf(*db);
  crashed = db.Photograph();
  Must(db->Close());
  closed = db.Photograph();
}

Patient::Patient(const FolderImage& image, Options options) : options_(std::move(options)) {
  options_.create_if_missing = false;
  WriteFolder(path_, image);
}

std::vector<Problem> Patient::Verify() const { return Must(VerifyDatabase(path_)).problems; }

RepairReport Patient::Repair() const {
  FolderImage before;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (entry.is_regular_file()) before[entry.path().filename()] = ReadFile(entry.path());
  }
  before.erase("MANIFEST.tmp");
  std::vector<Progress> steps;
  const auto note = [&](const Progress& step) { steps.push_back(step); };
  RepairReport report = Must(RepairDatabase(path_, options_, note));
  EXPECT_TRUE(std::ranges::is_sorted(steps, {}, &Progress::done));
  EXPECT_TRUE(!steps.empty() && steps.back().done == steps.back().total);
  EXPECT_EQ(Describe(Verify()), "");
  for (const auto& [name, bytes] : before) {
    const bool moved = !report.originals.empty() && exists(report.originals / name);
    EXPECT_TRUE(ReadFile((moved ? report.originals : path_) / name) == bytes) << name;
  }
  return report;
}

Contents Patient::Read() const { return ContentsOf(Must(Open())); }

testing::AssertionResult DiffersOnlyAsNamed(const Contents& before, const Contents& after,
                                            const RepairReport& report) {
  for (const auto& [family, old_rows] : before) {
    if (!after.contains(family)) return testing::AssertionFailure() << family << " is gone";
    Rows either = old_rows;
    either.insert(after.at(family).begin(), after.at(family).end());
    for (const auto& [key, value] : either) {
      const std::optional<std::string> now = Find(after.at(family), key);
      bool allowed = now == Find(old_rows, key);
      for (const SuspectRange& range : report.ranges) {
        allowed = allowed || (range.family == family && range.keys.Contains(key) &&
                              (!now || range.may_be_revived));
      }
      if (allowed) continue;
      return testing::AssertionFailure()
             << Show(key) << " of " << family << " was "
             << Show(Find(old_rows, key).value_or("absent")) << " and is "
             << Show(now.value_or("absent")) << ", after\n"
             << Describe(report.problems);
    }
  }
  return testing::AssertionSuccess();
}

std::string Describe(const std::vector<Problem>& problems) {
  std::string text;
  for (const Problem& problem : problems) text += problem.ToString() + '\n';
  return text;
}

internal::TableMetadata MetadataOf(const std::string& table) {
  const size_t footer = table.size() - internal::kFooterSize;
  const auto offset = internal::Load<uint64_t>(&table[footer]);
  return Must(internal::ParseMetadata(table.substr(offset, footer - offset),
                                      internal::Load<uint64_t>(&table[footer + 8]), "", offset));
}

}  // namespace tamis::test
