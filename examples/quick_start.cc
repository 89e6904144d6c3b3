// A small, complete program on Tamis. Run it as `quick_start FOLDER`.
#include <iostream>
#include <optional>
#include <string>

#include <tamis/db.h>

namespace {

tamis::Status Run(const char* folder) {
  tamis::Result<tamis::Db> db = tamis::Db::Open(folder);
  if (!db.ok()) return db.status();

  tamis::WriteBatch batch;
  batch.Put("born:ada", "1815");
  batch.Put("born:alan", "1912");
  batch.Put("died:ada", "1852");
  if (tamis::Status written = db->Write(batch, {.sync = true}); !written.ok()) return written;

  // An absent key is a value, not an error.
  const tamis::Result<std::optional<std::string>> year = db->Get("born:grace");
  if (!year.ok()) return year.status();
  std::cout << "born:grace " << year->value_or("is absent") << '\n';

  for (const tamis::Result<tamis::Entry>& row : db->NewIterator(tamis::KeyRange::Prefix("born:"))) {
    if (!row.ok()) return row.status();
    std::cout << row->key << ' ' << row->value << '\n';
  }

  return db->Close();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: quick_start FOLDER\n";
    return 2;
  }
  const tamis::Status status = Run(argv[1]);
  if (!status.ok()) std::cerr << status.ToString() << '\n';
  return status.ok() ? 0 : 2;
}
