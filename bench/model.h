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

  // While all keys have one version, the model takes no memory for each.
  void SetAll(Version version);
  void Set(Entry entry);
  Entry Get(uint32_t number) const { return {number, versions_[uniform() ? 0 : number]}; }

  uint32_t CountStored() const;
  // The nearest stored key in that direction. There must be one.
  Entry AtOrAfter(uint32_t number) const {
    while (Get(number).version == Version::kAbsent) ++number;
    return Get(number);
  }
  Entry AtOrBefore(uint32_t number) const {
    while (Get(number).version == Version::kAbsent) --number;
    return Get(number);
  }
  // The stored keys, in order.
  std::vector<Entry> Rows() const;

  // The file carries the model to a later process. Load refuses one that was saved for another
  // engine, or for other keys or values.
  void Save(const std::filesystem::path& file) const;
  void Load(const std::filesystem::path& file);

 private:
  bool uniform() const { return versions_.size() == 1; }

  std::string flags_;  // those that must not change over the database's life
  uint32_t num_;
  Version version_ = Version::kAbsent;
  std::vector<Version> versions_;  // one for all keys, or one for each
};

}  // namespace tamis::bench
