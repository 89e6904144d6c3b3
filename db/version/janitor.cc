#include "db/version/janitor.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace tamis::internal {
namespace {

// Nothing announces that a reader has let go, so that letting go stays cheap.
constexpr std::chrono::milliseconds kPollInterval{250};

}  // namespace

void Janitor::Discard(Obsolete file) {
  {
    const MutexLock lock(mutex_);
    files_.push_back(std::move(file));
  }
  context_.cleanup.Wake();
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
  if (!finished) context_.cleanup.WakeAfter(kPollInterval);
  if (free.empty()) return {};

  if (Status status = manifest_.Confirm(); !status.ok()) {
    const MutexLock lock(mutex_);
    files_.insert(files_.end(), free.begin(), free.end());
    return status;
  }
  for (const Obsolete& file : free) RemoveUnlistedFile(context_, file.path);
  return {};
}

void RemoveUnlistedFile(const Context& context, const std::filesystem::path& path) {
  const Status status = context.file_system->RemoveFile(path);
  if (!status.ok() && status.code() != StatusCode::kNotFound)
    context.Log(LogLevel::kWarning, status.message());
}

}  // namespace tamis::internal
