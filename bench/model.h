#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "bench/dataset.h"
#include "bench/settings.h"

namespace tamis::bench {

// What the database must hold, known from the writes alone. All puts of one benchmark carry the
// same version, so the outcome does not depend on how its threads interleave.
class Model {
 public:
  // Of an empty database.
  explicit Model(const Settings& settings);

  // Starts the version that the next benchmark puts.
  void NextVersion();
  Version version() const { return version_; }

  void Set(Entry entry) { versions_[entry.number] = entry.version; }
  Entry Get(uint32_t number) const { return {number, versions_[number]}; }
  // The stored keys, in order.
  std::vector<Entry> Rows() const;

  // The file carries the model to a later process. Load refuses one that was saved for another
  // engine, or for other keys or values.
  void Save(const std::filesystem::path& file) const;
  void Load(const std::filesystem::path& file);

 private:
  std::string flags_;  // those that must not change over the database's life
  Version version_ = Version::kAbsent;
  std::vector<Version> versions_;
};

}  // namespace tamis::bench
