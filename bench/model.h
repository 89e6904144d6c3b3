#pragma once

#include <bit>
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
  void NextVersion(bool large);
  Version version() const { return version_; }

  // All but the twins. While they have one version, the model takes no memory for each.
  void SetAll(Version version);
  void Set(Entry entry);
  // Takes now the memory that Set would.
  void Expand(bool twins);
  // Takes the puts of the present version from a copy.
  void Merge(const Model& copy);

  Entry Get(uint32_t number) const { return {number, uniform() ? all_ : versions_[number]}; }
  Entry At(uint64_t slot) const {
    const auto number = static_cast<uint32_t>(slot / 2);
    if (slot % 2 == 0) return Get(number);
    return {number, twins_.empty() ? Version::kAbsent : twins_[number], true};
  }
  // Starts to fetch what the calls on this key and its followers read.
  void Prefetch(uint32_t number) const {
    if (uniform()) return;
    __builtin_prefetch(&versions_[number]);
    __builtin_prefetch(&stored_[number / 32]);
    if (!twins_.empty()) __builtin_prefetch(&twins_[number]);
  }

  uint64_t CountStored() const;
  // One past the last slot.
  uint64_t end() const { return uint64_t{num_} * 2; }
  // The first stored slot from this one on, or end().
  uint64_t AtOrAfter(uint64_t slot) const {
    if (uniform()) return all_ == Version::kAbsent ? end() : slot + (slot % 2);
    for (; slot < end(); slot = (slot | 63) + 1) {
      if (const uint64_t bits = stored_[slot / 64] >> (slot % 64); bits != 0) {
        return slot + static_cast<uint64_t>(std::countr_zero(bits));
      }
    }
    return end();
  }
  // The last stored slot below this one. There must be one.
  uint64_t Before(uint64_t slot) const {
    while (!At(--slot).stored()) continue;
    return slot;
  }

  // The file carries the model to a later process. Load refuses one that was saved for another
  // engine, or for other keys or values.
  void Save(const std::filesystem::path& file) const;
  void Load(const std::filesystem::path& file);

 private:
  bool uniform() const { return versions_.empty(); }

  std::string flags_;  // those that must not change over the database's life
  uint32_t num_;
  Version version_ = Version::kAbsent;
  Version all_ = Version::kAbsent;  // while uniform
  std::vector<Version> versions_;   // by number
  std::vector<Version> twins_;      // by number; empty while there are none
  std::vector<uint64_t> stored_;    // a bit for each slot, unless uniform
};

}  // namespace tamis::bench
