#include "db/jobs/cleaner.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

namespace tamis::internal {
namespace {

// Nothing announces that a reader has let go, so that letting go stays cheap.
constexpr std::chrono::milliseconds kPollInterval{250};

}  // namespace

void Janitor::Add(Obsolete file) {
  {
    const MutexLock lock(mutex_);
    files_.push_back(std::move(file));
  }
  context_.cleanup.Wake();
}

void Janitor::Spare(std::span<const FileRef> files) {
  std::set<uint64_t> numbers;
  for (const FileRef& file : files) numbers.insert(file.number);
  const MutexLock lock(mutex_);
  // Only once: a merge may have discarded the file anew since it was entered.
  std::erase_if(files_, [&](const Obsolete& file) { return numbers.erase(file.number) > 0; });
}

Status Janitor::Sweep(bool even_if_held) {
  bool finished = context_.epochs.Reclaim();
  std::vector<Obsolete> free;
  {
    const MutexLock lock(mutex_);
    const auto unheld = std::ranges::partition(
        files_, [&](const Obsolete& file) { return !even_if_held && !file.table.expired(); });
    free.assign(unheld.begin(), unheld.end());
    files_.erase(unheld.begin(), unheld.end());
    finished &= files_.empty();
  }
  // Pins are looked at after that: a reader that pins later finds the file unlisted.
  Status status = free.empty() ? Status() : manifest_.Confirm();
  std::erase_if(free, [&](const Obsolete& file) {
    const Result<bool> pinned = status.ok() ? context_.folder.lock().IsPinned(file.number) : status;
    status = pinned.status();
    if (!status.ok() || *pinned) return false;
    RemoveUnlistedFile(context_, file.path);
    ++removals_;
    return true;
  });
  if (status.ok() && (!finished || !free.empty())) context_.cleanup.WakeAfter(kPollInterval);
  const MutexLock lock(mutex_);
  files_.insert(files_.end(), free.begin(), free.end());
  return status;
}

void RemoveUnlistedFile(const Context& context, const std::filesystem::path& path) {
  const Status status = context.file_system->RemoveFile(path);
  if (!status.ok() && status.code() != StatusCode::kNotFound)
    context.Log(LogLevel::kWarning, status.message());
}

}  // namespace tamis::internal
