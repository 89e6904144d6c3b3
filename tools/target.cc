#include "tools/target.h"

#include <string_view>
#include <utility>

#include "tools/common/program.h"

namespace tamis::tools {
namespace {

FamilyOptions Apply(const OptionChanges& changes, FamilyOptions options) {
  options.memstore_size = changes.memstore_size.value_or(options.memstore_size);
  options.block_size = changes.block_size.value_or(options.block_size);
  options.file_size = changes.file_size.value_or(options.file_size);
  options.compression = changes.compression.value_or(options.compression);
  options.filter = changes.filter.value_or(options.filter);
  options.bits_per_key = changes.bits_per_key.value_or(options.bits_per_key);
  options.prefix_length = changes.prefix_length.value_or(options.prefix_length);
  options.auto_compaction = changes.auto_compaction.value_or(options.auto_compaction);
  return options;
}

Db OpenDb(const Target& target) {
  Result<Db> existing = Db::Open(target.path, {.create_if_missing = false});
  if (!target.create || existing.status().code() != StatusCode::kNotFound) {
    return Unwrap(std::move(existing));
  }
  // Only options given to the open are judged before the folder is made, so they go there even when
  // they are meant for another family.
  Db db = Unwrap(Db::Open(target.path, {.family = Apply(target.changes, {})}));
  if (target.family) Check(db.OpenFamily(kDefaultFamilyName, {}).status());
  return db;
}

Family OpenFamily(const Db& db, const Target& target) {
  const std::string_view name = target.family ? *target.family : kDefaultFamilyName;
  Result<Family> found = db.FindFamily(name);
  if (target.create && found.status().code() == StatusCode::kNotFound) {
    return Unwrap(db.OpenFamily(name, Apply(target.changes, {})));
  }
  Family family = Unwrap(std::move(found));
  const FamilyOptions wanted = Apply(target.changes, family.options());
  return wanted == family.options() ? family : Unwrap(db.OpenFamily(name, wanted));
}

}  // namespace

OpenedTarget Open(const Target& target) {
  Db db = OpenDb(target);
  Family family = OpenFamily(db, target);
  return {.db = std::move(db), .family = std::move(family)};
}

}  // namespace tamis::tools
