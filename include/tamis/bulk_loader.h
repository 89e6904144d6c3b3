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

// Turns any number of rows, in any order, into tables of one family, past the log and the memstore.
// It sorts in a quarter of the memory budget, and in scratch files in the database's folder. One
// thread uses it at a time.
//
// Nothing shows before Finish, so destroying a loader abandons its rows. An error spoils it: every
// later call repeats the error.
class BulkLoader {
 public:
  BulkLoader(BulkLoader&&) noexcept;
  BulkLoader& operator=(BulkLoader&&) noexcept;
  ~BulkLoader();

  // Of equal keys, the last wins. `ttl` is as in WriteOptions, and counts from this call.
  Status Put(std::string_view key, std::string_view value,
             std::optional<std::chrono::milliseconds> ttl = std::nullopt);

  // Makes all the rows appear at once, as one synced write would: over every earlier write, and
  // unseen by earlier snapshots. Writes to the family pause while its memstore is flushed. After
  // this the loader answers "closed".
  Status Finish(const ProgressCallback& progress = nullptr);

 private:
  friend class Family;
  explicit BulkLoader(std::unique_ptr<internal::Loader> loader);

  std::unique_ptr<internal::Loader> loader_;
};

}  // namespace tamis
