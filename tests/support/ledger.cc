#include "tests/support/ledger.h"

#include <stdexcept>
#include <string>

#include "tests/support/assertions.h"
#include "tests/support/rows.h"

namespace tamis::test {
namespace {

constexpr size_t kValueSize = 100;

}  // namespace

Status WriteEntry(const Db& db, uint64_t number, const WriteOptions& options) {
  Result<Family> mirror = db.FindFamily(kMirrorFamilyName);
  if (!mirror.ok()) mirror = db.OpenFamily(kMirrorFamilyName, db.options());
  if (!mirror.ok()) return mirror.status();
  const std::string value = Value(number, kValueSize);
  WriteBatch batch;
  batch.Put(Key(number), value);
  batch.Put(*mirror, Key(number), value);
  return db.Write(batch, options);
}

Entries ReadEntries(const Db& db) {
  const Rows rows = Scan(db.DefaultFamily());
  const Result<Family> mirror = db.FindFamily(kMirrorFamilyName);
  if (rows.empty() && mirror.status().code() == StatusCode::kNotFound) return {};
  if (const auto mirrored = Holds(Must(mirror), rows); !mirrored) {
    throw std::runtime_error(std::string("the families differ: ") + mirrored.message());
  }
  Entries entries;
  for (const auto& [key, value] : rows) {
    const uint64_t number = std::stoull(value);
    if (key != Key(number) || value != Value(number, kValueSize)) {
      throw std::runtime_error("no entry wrote " + Show(key) + " = " + Show(value));
    }
    entries.insert(number);
  }
  return entries;
}

Entries FirstEntries(uint64_t count) {
  Entries entries;
  for (uint64_t number = 0; number < count; ++number) entries.insert(entries.end(), number);
  return entries;
}

}  // namespace tamis::test
