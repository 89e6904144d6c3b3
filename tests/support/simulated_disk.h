// Files and directories in memory, each as programs see it and as the device holds it. Only a sync
// is sure to bring the two together; power loss keeps any part of the difference that POSIX allows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/random.h"

namespace tamis::test {

class SimulatedBytes {
 public:
  const std::string& cached() const { return cached_; }

  // Of what a reader finds: the cached bytes, and then any zeros that were preallocated.
  size_t size() const { return std::max(cached_.size(), preallocated_); }
  size_t Read(size_t offset, std::span<char> buffer) const;

  void Append(std::string_view bytes) { cached_ += bytes; }
  void Preallocate(size_t size) { preallocated_ = size; }
  void Truncate();
  void Sync();
  // Some of the unsynced pages are stored, and all count as clean, so no later sync writes the
  // others. They stay readable until Evict or power loss.
  void FailWriteBack(Random& random);
  void Evict();
  // The file gets any size from the stored to the cached one. Each unsynced page is there, or holds
  // what the device did before: old bytes, zeros or noise.
  void LosePower(Random& random);

 private:
  std::string cached_;
  std::string stored_;
  size_t dirty_from_ = 0;
  size_t preallocated_ = 0;
};

struct Inode;

class SimulatedDirectory {
 public:
  // In a change, a null inode removes the name.
  using Entries = std::map<std::string, std::shared_ptr<Inode>, std::less<>>;

  const Entries& entries() const { return cached_; }

  // Power loss keeps or forgets each change as a whole, whatever it does with the others.
  void Change(Entries change);
  void Sync();
  void LosePower(Random& random);
  // Calls `visit` on every inode that has a name here, or may have one after power loss.
  void ForEachInode(const std::function<void(std::shared_ptr<Inode>&)>& visit);

 private:
  Entries cached_;
  Entries stored_;
  std::vector<Entries> unsynced_;
};

struct Inode {
  SimulatedBytes bytes;
  std::optional<SimulatedDirectory> directory;  // absent for a file
};

// An open file description, with its locks.
struct Opening {
  struct PinChange {
    uint64_t first;
    uint64_t end;
    bool pinned;
  };

  std::shared_ptr<Inode> inode;
  bool locked = false;
  std::vector<PinChange> pins;  // the last that covers a number decides
};

// It starts with an empty root directory. One thread uses it, through SimulatedFileSystems.
class SimulatedDisk {
 public:
  static constexpr uint64_t kUnlimited = UINT64_MAX;

  SimulatedDisk();
  SimulatedDisk(const SimulatedDisk&) = delete;
  SimulatedDisk& operator=(const SimulatedDisk&) = delete;
  ~SimulatedDisk() = default;

  // These give a disk of its own, on which nothing is open. On the first, what was unsynced still
  // is.
  std::shared_ptr<SimulatedDisk> AfterProcessDeath() const { return Copy(nullptr); }
  std::shared_ptr<SimulatedDisk> AfterPowerLoss(Random& random) const { return Copy(&random); }

  // Null if missing. Paths are absolute, and have no dots.
  std::shared_ptr<Inode> Find(const std::filesystem::path& path) const;

  // The bytes of the files that have a name or are open.
  uint64_t used() const;
  uint64_t room() const;
  void set_capacity(uint64_t bytes) { capacity_ = bytes; }

  // Those of all living processes.
  std::vector<const Opening*>& openings() { return openings_; }

 private:
  std::shared_ptr<SimulatedDisk> Copy(Random* power_loss) const;

  std::shared_ptr<Inode> root_;
  uint64_t capacity_ = kUnlimited;
  std::vector<const Opening*> openings_;
};

}  // namespace tamis::test
