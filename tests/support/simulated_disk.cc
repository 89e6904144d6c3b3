#include "tests/support/simulated_disk.h"

#include <algorithm>
#include <set>
#include <utility>

namespace tamis::test {
namespace {

// Out of eight, how many unsynced pages or changes reach the device.
uint64_t DrawSurvivalRate(Random& random) { return random.OneOf<uint64_t>({0, 1, 4, 7, 8}); }

void ApplyEntries(SimulatedDirectory::Entries& entries, const SimulatedDirectory::Entries& change) {
  for (const auto& [name, inode] : change) {
    if (inode != nullptr) {
      entries[name] = inode;
    } else {
      entries.erase(name);
    }
  }
}

void CollectInodes(const Inode& inode, std::set<const Inode*>& inodes) {
  if (!inodes.insert(&inode).second || !inode.directory) return;
  for (const auto& [name, child] : inode.directory->entries()) CollectInodes(*child, inodes);
}

}  // namespace

size_t SimulatedBytes::Read(size_t offset, std::span<char> buffer) const {
  buffer = buffer.first(std::min(buffer.size(), size() - std::min(offset, size())));
  const size_t copied =
      cached_.copy(buffer.data(), buffer.size(), std::min(offset, cached_.size()));
  std::ranges::fill(buffer.subspan(copied), '\0');
  return buffer.size();
}

void SimulatedBytes::Truncate() {
  cached_.clear();
  dirty_from_ = preallocated_ = 0;
}

void SimulatedBytes::Sync() {
  stored_.resize(dirty_from_);
  stored_.append(cached_, dirty_from_);
  dirty_from_ = cached_.size();
}

void SimulatedBytes::FailWriteBack(Random& random) {
  const size_t old_size = stored_.size();
  if (dirty_from_ == cached_.size() && old_size == cached_.size()) return;
  const auto [least, most] = std::minmax({old_size, cached_.size()});
  const size_t between = least + random.Below(most - least + 1);
  const size_t size = random.OneOf({old_size, between, cached_.size(), cached_.size()});
  if (size > old_size && random.OneIn(4)) stored_ += random.Bytes(size - old_size);
  stored_.resize(size);

  // Pages are also far smaller than real ones, so that small files tear.
  const auto page = random.OneOf<size_t>({8, 64, 512, 4096});
  const uint64_t rate = DrawSurvivalRate(random);
  const size_t end = std::min(size, cached_.size());
  for (size_t at = dirty_from_; at < end;) {
    const size_t count = std::min(page - at % page, end - at);
    if (random.Below(8) < rate) stored_.replace(at, count, cached_, at, count);
    at += count;
  }
  dirty_from_ = cached_.size();
}

void SimulatedBytes::Evict() {
  const size_t size = cached_.size();
  cached_ = stored_;
  cached_.resize(size);
}

void SimulatedBytes::LosePower(Random& random) {
  FailWriteBack(random);
  cached_ = stored_;
  dirty_from_ = cached_.size();
  if (preallocated_ > 0 && random.OneIn(2)) preallocated_ = 0;
}

void SimulatedDirectory::Change(Entries change) {
  ApplyEntries(cached_, change);
  unsynced_.push_back(std::move(change));
}

void SimulatedDirectory::Sync() {
  for (const Entries& change : unsynced_) ApplyEntries(stored_, change);
  unsynced_.clear();
}

void SimulatedDirectory::LosePower(Random& random) {
  if (unsynced_.empty()) return;
  const uint64_t rate = DrawSurvivalRate(random);
  for (const Entries& change : unsynced_) {
    if (random.Below(8) < rate) ApplyEntries(stored_, change);
  }
  unsynced_.clear();
  cached_ = stored_;
}

void SimulatedDirectory::ForEachInode(const std::function<void(std::shared_ptr<Inode>&)>& visit) {
  const auto visit_all = [&](Entries& entries) {
    for (auto& [name, inode] : entries) {
      if (inode != nullptr) visit(inode);
    }
  };
  visit_all(cached_);
  visit_all(stored_);
  for (Entries& change : unsynced_) visit_all(change);
}

SimulatedDisk::SimulatedDisk() : root_(std::make_shared<Inode>()) { root_->directory.emplace(); }

std::shared_ptr<SimulatedDisk> SimulatedDisk::Copy(Random* power_loss) const {
  // An inode with several names stays one inode.
  std::map<const Inode*, std::shared_ptr<Inode>> copies;
  const std::function<void(std::shared_ptr<Inode>&)> replace = [&](std::shared_ptr<Inode>& inode) {
    std::shared_ptr<Inode>& copy = copies[inode.get()];
    if (copy == nullptr) {
      copy = std::make_shared<Inode>(*inode);
      if (power_loss != nullptr) copy->bytes.LosePower(*power_loss);
      if (copy->directory) {
        if (power_loss != nullptr) copy->directory->LosePower(*power_loss);
        copy->directory->ForEachInode(replace);
      }
    }
    inode = copy;
  };
  auto disk = std::make_shared<SimulatedDisk>();
  disk->root_ = root_;
  disk->capacity_ = capacity_;
  replace(disk->root_);
  return disk;
}

std::shared_ptr<Inode> SimulatedDisk::Find(const std::filesystem::path& path) const {
  std::shared_ptr<Inode> inode = root_;
  for (const std::filesystem::path& name : path) {
    if (name.empty() || name.has_root_directory()) continue;
    if (!inode->directory) return nullptr;
    const auto entry = inode->directory->entries().find(name.native());
    if (entry == inode->directory->entries().end()) return nullptr;
    inode = entry->second;
  }
  return inode;
}

uint64_t SimulatedDisk::used() const {
  std::set<const Inode*> inodes;
  CollectInodes(*root_, inodes);
  for (const Opening* opening : openings_) inodes.insert(opening->inode.get());
  uint64_t bytes = 0;
  for (const Inode* inode : inodes) bytes += inode->bytes.cached().size();
  return bytes;
}

uint64_t SimulatedDisk::room() const {
  return capacity_ == kUnlimited ? kUnlimited : capacity_ - std::min(capacity_, used());
}

}  // namespace tamis::test
