#include "tests/fuzz/sandwich.h"

#include <cstdint>

#include "db/store/file_names.h"
#include "tests/fuzz/specimen.h"
#include "tests/support/assertions.h"
#include "util/coding.h"
#include "util/error.h"

namespace tamis::fuzz {
namespace {

using test::Must;

// From the oldest.
test::FolderImage DatabaseOf(std::initializer_list<std::string_view> tables) {
  constexpr size_t kFileIdFromEnd = 24;
  test::FolderImage image;
  internal::Edit state;
  state.next_file_number = 1;
  state.next_family_id = 1;
  state.durable = state.log_base = 1 << 20;
  state.time = 1;
  // Files so small that a merge takes several steps.
  state.families[0] = {std::string(kDefaultFamilyName), {.file_size = 1 << 10}};
  for (const std::string_view table : tables) {
    const uint64_t number = state.next_file_number++;
    image[internal::FileName(internal::FileType::kTable, number)] = table;
    internal::TableRecord& record = state.tables[number];
    record.run = number;
    record.size = table.size();
    if (table.size() >= kFileIdFromEnd)
      record.file_id = internal::Load<uint64_t>(table.data() + table.size() - kFileIdFromEnd);
  }
  image[std::string(internal::kManifestName)] = ManifestOf(state);
  return image;
}

}  // namespace

std::string FlushedTable(const FamilyOptions& options,
                         const std::function<Snapshot(const Db&, const Family&)>& write) {
  test::WriteFolder(Folder(), {});
  const Db db = Must(Open());
  const Family family = Must(db.OpenFamily("f", options));
  const Snapshot snapshot = write(db, family);
  Must(family.Flush());
  return test::ReadFile(Folder() / Must(family.ListFiles()).at(0).name);
}

Status CheckTable(const std::string& table) {
  static const std::string older = FlushedTable({}, [](const Db& db, const Family& family) {
    for (char digit = '0'; digit <= '9'; ++digit) Must(family.Put(std::string{'k', digit}, "old"));
    return db.GetSnapshot();
  });
  static const std::string newer = FlushedTable({}, [](const Db& db, const Family& family) {
    Snapshot snapshot = db.GetSnapshot();
    Must(family.DeleteRange(KeyRange::Between("k2", "k3")));
    Must(family.Put("k1", "new"));
    return snapshot;
  });
  test::WriteFolder(Folder(), DatabaseOf({older, table, newer}));
  const Result<Db> db = Open();
  TAMIS_RETURN_IF_ERROR(RequireDamage(db.status()));
  Status first = ReadEverything(*db).status();
  for (const Status& status : {db->WaitForIdle(), db->Compact(), db->Close()}) {
    if (!RequireDamage(status).ok() && first.ok()) first = status;
  }
  const Result<Db> again = Open(/*read_only=*/true);
  Require(again.ok(), "what was opened once opens again", again.status());
  return first;
}

}  // namespace tamis::fuzz
