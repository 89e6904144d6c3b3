#include "db/engine/status_keeper.h"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "db/engine/report.h"
#include "db/store/status_file.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

constexpr std::chrono::seconds kLookInterval{5};

WallTime WallTimeOf(Clock& clock) {
  return std::chrono::floor<std::chrono::milliseconds>(clock.Now());
}

Statistics WithoutFiles(Statistics statistics) {
  statistics.files() = std::vector<FileStatistics>();
  return statistics;
}

uint64_t CallsOf(const WriterStatus::FamilyStatus& family) {
  const Statistics& counts = family.statistics;
  return counts[Metric::kLookups] + counts[Metric::kSeeks] + counts[Metric::kKeysWritten];
}

}  // namespace

StatusKeeper::StatusKeeper(Context& context, const Catalog& catalog, std::function<Status()> health)
    : context_(context),
      catalog_(catalog),
      health_(std::move(health)),
      opened_at_(WallTimeOf(*context.clock)) {}

void StatusKeeper::Start() {
  context_.status_update.Bind([this] {
    Look();
    return Status();
  });
  Look();
}

void StatusKeeper::AfterClose(const Status& outcome) {
  last_.closed = true;
  if (!outcome.ok()) last_.health = outcome;
  Write(std::move(last_));
}

WriterStatus StatusKeeper::Describe() const {
  WriterStatus status;
  status.health = health_();
  status.memory_budget = context_.budget.limit();
  status.max_open_files = context_.descriptors.capacity();
  status.map_log = context_.map_log;
  status.statistics = WithoutFiles(StatisticsOf(context_, catalog_));
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    WriterStatus::FamilyStatus next{family->name(), WithoutFiles(StatisticsOf(*family))};
    const auto place =
        std::ranges::upper_bound(status.families, CallsOf(next), std::greater(), CallsOf);
    status.families.insert(place, std::move(next));
    if (status.families.size() > WriterStatus::kMostFamilies) status.families.pop_back();
  }
  return status;
}

void StatusKeeper::Look() {
  // Writes make no call that would notice a lost folder, so this does it for them.
  std::ignore = context_.folder.Check();
  WriterStatus status = Describe();
  std::string description = EncodeWriterStatus(status, {});
  if (description != seen_ || failing_) Write(std::move(status));
  seen_ = std::move(description);
  context_.status_update.WakeAfter(kLookInterval);
}

void StatusKeeper::Write(WriterStatus status) {
  status.opened_at = opened_at_;
  status.written_at = WallTimeOf(*context_.clock);
  const Status written = Replace(EncodeWriterStatus(status, context_.folder.lock().holder()));
  if (!written.ok()) {
    std::ignore = context_.file_system->RemoveFile(context_.directory / kNewStatusName);
    if (!failing_)
      context_.Log(LogLevel::kWarning, "the status file is stale: ", written.message());
  }
  failing_ = !written.ok();
}

Status StatusKeeper::Replace(std::string_view bytes) const {
  FileSystem& file_system = *context_.file_system;
  const std::filesystem::path temporary = context_.directory / kNewStatusName;
  TAMIS_ASSIGN_OR_RETURN(const auto file, file_system.CreateFile(temporary, WriteMode::kPlain));
  TAMIS_RETURN_IF_ERROR(file->Append(bytes));
  TAMIS_RETURN_IF_ERROR(file->Close());
  return file_system.RenameFile(temporary, context_.directory / kStatusName);
}

}  // namespace tamis::internal
