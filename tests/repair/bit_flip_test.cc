// Flips one bit of a database, and then verifies, opens, reads and repairs it. TAMIS_FLIPS=10000
// does that many.

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/repair/specimen.h"
#include "tests/support/assertions.h"
#include "tests/support/random.h"
#include "tests/support/sanitizers.h"

namespace tamis::test {
namespace {

// Gathers the errors. An answer must be right.
class Examiner {
 public:
  void Examine(const Family& family, const Rows& rows) {
    std::vector<std::string> keys;
    for (uint64_t number = 0; number < Specimen::kKeys; ++number) {
      const std::string& key = keys.emplace_back(Key(number));
      if (const auto found = family.Get(key); Answered(found.status())) {
        EXPECT_EQ(*found, Find(rows, key)) << key;
      }
      if (number % 10 == 0)
        Walk(family, rows, KeyRange::Prefix(key.substr(0, Specimen::kPrefixLength)));
    }
    const std::vector<std::string_view> views(keys.begin(), keys.end());
    if (const auto found = family.MultiGet(views); Answered(found.status())) {
      for (size_t i = 0; i < keys.size(); ++i) EXPECT_EQ((*found)[i], Find(rows, keys[i]));
    }
    Walk(family, rows, {});
  }

  bool Answered(const Status& status) {
    if (!status.ok()) errors_.push_back(status);
    return status.ok();
  }
  const std::vector<Status>& errors() const { return errors_; }

 private:
  void Walk(const Family& family, const Rows& all, const KeyRange& range) {
    const Rows rows = Within(all, range);
    Iterator it = family.NewIterator(range);
    Follow(it, &Iterator::Next, rows.begin(), rows.end());
    it = family.NewIterator(range);
    it.SeekToLast();
    Follow(it, &Iterator::Prev, rows.rbegin(), rows.rend());
  }

  template <class Position>
  void Follow(Iterator& it, void (Iterator::*step)(), Position row, const Position& end) {
    for (; it.Valid(); (it.*step)(), ++row) {
      ASSERT_TRUE(row != end && it.key() == row->first && it.value() == row->second) << it.key();
    }
    EXPECT_TRUE(!Answered(it.status()) || row == end) << "a scan ends early";
  }

  std::vector<Status> errors_;
};

std::string KindOf(const std::string& file) {
  return file.ends_with(".sst") ? "table" : file.ends_with(".log") ? "log" : file;
}

// Each kind of file is as likely as any other.
std::string ChooseFile(const FolderImage& image, Random& random) {
  std::map<std::string, std::vector<std::string>> kinds;
  for (const auto& [name, bytes] : image) {
    if (!bytes.empty()) kinds[KindOf(name)].push_back(name);
  }
  return *random.Position(random.Position(kinds)->second);
}

// Gives what came of it.
std::string TryFlip(const Specimen& specimen, const FolderImage& image, const std::string& file) {
  const Patient patient(image, specimen.options);
  const std::vector<Problem> problems = patient.Verify();
  for (const Problem& problem : problems) {
    EXPECT_EQ(problem.file, file) << problem.ToString();
    EXPECT_EQ(problem.code, StatusCode::kCorruption) << problem.ToString();
  }

  Examiner examiner;
  const Result<Db> db = patient.Open();
  if (examiner.Answered(db.status())) {
    EXPECT_EQ(Must(db->ListFamilies()).size(), specimen.contents.size());
    for (const auto& [name, rows] : specimen.contents)
      examiner.Examine(Must(db->FindFamily(name)), rows);
    // A merge must not pass damage on under a new checksum.
    if (!problems.empty() && examiner.Answered(db->Compact()))
      examiner.Examine(db->DefaultFamily(), specimen.contents.at("default"));
  }
  for (const Status& error : examiner.errors())
    EXPECT_ERROR(error, StatusCode::kCorruption, {file, " at offset "});
  if (problems.empty()) {
    EXPECT_TRUE(examiner.errors().empty()) << "verify missed it";
    return "harmless";
  }

  const Patient again(image, specimen.options);
  const RepairReport report = again.Repair();
  EXPECT_TRUE(DiffersOnlyAsNamed(specimen.contents, again.Read(), report));
  return !db.ok()                    ? "refused at the open"
         : examiner.errors().empty() ? "named by verify only"
                                     : "failed a read";
}

TEST(BitFlipTest, NoFlipGivesAWrongAnswer) {
  constexpr uint64_t kFlipsForEachSpecimen = 50;
  const char* asked = secure_getenv("TAMIS_FLIPS");
  const uint64_t flips = asked != nullptr ? std::stoull(asked) : kSanitized ? 30 : 100;
  std::map<std::string, uint64_t> outcomes;
  for (uint64_t flip = 0; flip < flips && !HasFailure();) {
    const Specimen specimen(flip);
    do {
      Random random(flip);
      FolderImage image = random.OneIn(2) ? specimen.closed : specimen.crashed;
      const std::string file = ChooseFile(image, random);
      const size_t offset = random.Below(image[file].size());
      image[file][offset] = static_cast<char>(image[file][offset] ^ (1 << random.Below(8)));
      SCOPED_TRACE("flip " + std::to_string(flip) + ": " + file + " at " + std::to_string(offset) +
                   " of " + std::to_string(image[file].size()));
      ++outcomes[KindOf(file) + ": " + TryFlip(specimen, image, file)];
      ++flip;
    } while (flip % kFlipsForEachSpecimen != 0 && flip < flips && !HasFailure());
  }
  for (const auto& [outcome, count] : outcomes) std::cout << outcome << ": " << count << '\n';
  for (const char* outcome :
       {"table: failed a read", "log: refused at the open", "MANIFEST: refused at the open"}) {
    EXPECT_TRUE(outcomes.contains(outcome)) << outcome;
  }
}

}  // namespace
}  // namespace tamis::test
