// Writes the database that contents.h describes, as the death of the process would leave it.

#include <algorithm>
#include <exception>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <vector>

#include "tests/golden/contents.h"
#include "tests/support/assertions.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::golden {
namespace {

using test::Must;
using test::PutAll;
using test::PutAndFlush;

void WriteMerging(test::TestDb& db) {
  FamilyOptions options{.auto_compaction = false};
  const Family family = Must(db->OpenFamily("merging", options));
  PutAndFlush(family, Span(0, 600, 1, 'o'));
  for (int i = 0; i < 8; ++i) PutAndFlush(family, Span(0, 600, 2, 'n'));
  options = {.block_size = 1 << 10, .file_size = 1 << 10};
  Must(db->OpenFamily("merging", options));
  while (std::ranges::none_of(Must(family.ListFiles()), HasFloor)) {
    if (!db.executor().Step()) throw std::logic_error("no merge left a floor");
  }
  options.auto_compaction = false;
  Must(db->OpenFamily("merging", options));
  Must(db.Reopen());
}

void WriteBloom(const Db& db) {
  PutAndFlush(Must(db.OpenFamily("bloom", {.block_size = 64,
                                           .compression = Compression::kNone,
                                           .filter = FilterKind::kBloom,
                                           .bits_per_key = 12.5,
                                           .prefix_length = kPrefixLength,
                                           .auto_compaction = false})),
              Over(Span(0, 150, 1, 'b'), Span(500, 510, 1, 'b')));
}

void WriteVersions(const Db& db) {
  const Family family = Must(db.OpenFamily(
      "versions", {.block_size = 64, .filter = FilterKind::kNone, .auto_compaction = false}));
  PutAndFlush(family, Span(0, 100, 1, 'o'));
  std::vector<Snapshot> snapshots;
  for (const char version : {'1', '2', '3', '4'}) {
    snapshots.push_back(db.GetSnapshot());
    if (version == '1') Must(family.DeleteRange(KeyRange::Between(Key(10), Key(30))));
    if (version == '3') Must(family.DeleteRange(KeyRange::Between(Key(20), Key(35))));
    PutAll(family, Span(25, 26, 1, version));
  }
  Must(family.Delete(Key(50)));
  for (const auto& [key, value] : Span(60, 70, 1, 'e')) Must(family.Put(key, value, {.ttl = kTtl}));
  Must(family.Flush());
  // A table with no rows.
  Must(family.DeleteRange(KeyRange::Between(Key(35), Key(40))));
  Must(family.Flush());
}

// Every kind of operation stays in the log.
void WriteDefault(const Db& db) {
  const Family dropped = Must(db.OpenFamily("dropped"));
  PutAndFlush(dropped, Span(0, 5, 1, 'd'));
  PutAll(dropped, Span(5, 10, 1, 'd'));
  Must(db.DropFamily("dropped"));

  // The load must hide this.
  PutAndFlush(db.DefaultFamily(), Span(100, 110, 1, 'o'));
  BulkLoader loader = db.NewBulkLoader();
  for (const auto& [key, value] : Span(0, 1000, 1, 'l')) Must(loader.Put(key, value));
  Must(loader.Finish());

  Must(db.DeleteRange(KeyRange::From(Key(900))));
  WriteBatch batch;
  batch.DeleteRange(KeyRange::Between(Key(20), Key(40)));
  batch.Delete(Key(40));
  for (const auto& [key, value] : Span(10, 20, 1, 'e')) batch.Put(key, value, kTtl);
  Must(db.Write(batch, {.sync = true}));
  PutAll(db.DefaultFamily(), Over(Span(0, 10, 1, 'w'), OddRows()));
}

void Write(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder)) throw std::invalid_argument(folder.native() + " exists");
  test::TestDb db({.family = FamilyOptions{.filter = FilterKind::kRibbon,
                                           .bits_per_key = 9.5,
                                           .auto_compaction = false},
                   .clock = ClockAt(kWritten)});
  WriteMerging(db);
  WriteBloom(*db);
  WriteVersions(*db);
  Must(db->OpenFamily("empty \xE2\x88\x85"));
  WriteDefault(*db);
  Must(db->WaitForIdle());
  test::WriteFolder(folder, db.Photograph());
}

}  // namespace
}  // namespace tamis::golden

int main(int count, char** arguments) {
  try {
    if (count != 2) throw std::invalid_argument("usage: make_golden NEW_FOLDER");
    tamis::golden::Write(arguments[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "make_golden: " << error.what() << '\n';
    return 2;
  }
}
