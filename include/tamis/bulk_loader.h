#pragma once

#include "tamis/require_cxx20.h"

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

#include "tamis/progress.h"
#include "tamis/status.h"

namespace tamis {

namespace internal {
class Loader;
}  // namespace internal

// Turns any number of rows, in any order, into tables of one family, bypassing the log and the
// memstore. It sorts in a quarter of the memory budget, and in scratch files in the database's
// folder. One thread uses it at a time.
//
// No row is visible before Finish, so destroying a loader abandons its rows. After an error, every
// later call returns that same error.
class BulkLoader {
 public:
  BulkLoader(BulkLoader&&) noexcept;
  BulkLoader& operator=(BulkLoader&&) noexcept;
  ~BulkLoader();

  // If a key is put more than once, the last value wins. `ttl` is as in WriteOptions, and counts
  // from this call.
  Status Put(std::string_view key, std::string_view value,
             std::optional<std::chrono::milliseconds> ttl = std::nullopt);

  // Makes all the rows appear at once, as one synced write would: they survive power loss, replace
  // every earlier write of their keys, and are invisible to earlier snapshots. Writes to the family
  // pause while its memstore is flushed. Later calls on the loader return StatusCode::kClosed.
  Status Finish(const ProgressCallback& progress = nullptr);

 private:
  friend class Family;
  explicit BulkLoader(std::unique_ptr<internal::Loader> loader);

  std::unique_ptr<internal::Loader> loader_;
};

}  // namespace tamis
