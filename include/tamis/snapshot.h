#pragma once

#include "tamis/require_cxx20.h"

#include <memory>
#include <utility>

namespace tamis {

namespace internal {
class Engine;
class SnapshotPin;
}  // namespace internal

// One moment of a whole database, for ReadOptions::snapshot. Compactions keep what it can see until
// its last copy is destroyed. Any number of threads may read through it. It is not stored, so it
// does not outlive the process.
class Snapshot {
 private:
  friend class internal::Engine;
  explicit Snapshot(std::shared_ptr<const internal::SnapshotPin> pin) : pin_(std::move(pin)) {}

  std::shared_ptr<const internal::SnapshotPin> pin_;
};

}  // namespace tamis
