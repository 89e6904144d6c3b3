// A program outside the project. It writes to the database in its argument, and prints what it
// reads back from a table.
#include <cstdint>
#include <iostream>
#include <string>

#include <tamis/db.h>
#include <tamis/key.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const tamis::Db db = tamis::Db::Open(argv[1]).value();
  tamis::WriteBatch batch;
  batch.Put("greeting", "hello");
  batch.Put(tamis::EncodeKey("born", 1912), "alan");
  batch.Put(tamis::EncodeKey("born", 1815), "ada");
  if (!db.Write(batch).ok() || !db.Flush().ok()) return 1;

  tamis::Iterator it = db.NewIterator(tamis::KeyRange::Prefix(tamis::EncodeKey("born")));
  for (; it.Valid(); it.Next()) {
    const auto [event, year] = tamis::DecodeKey<std::string, uint16_t>(it.key()).value();
    std::cout << it.value() << ' ' << event << ' ' << year << ';';
  }
  return it.status().ok() && db.Close().ok() ? 0 : 1;
}
