#include "db/commit/family_committer.h"

#include <memory>
#include <string>
#include <utility>

#include "db/log/operation.h"
#include "util/error.h"

namespace tamis::internal {

Status FamilyCommitter::Drop(FamilyState& family) {
  const CommitLock::Guard lock(commit_lock_);
  if (executor_.stopping() || !family.live()) return Closed();
  // The program may have copied the family's rows elsewhere first, and those must not be lost.
  Edit edit;
  edit.durable = timeline_.last_sequence();
  TAMIS_RETURN_IF_ERROR(logs_.Sync(edit.durable));
  logs_.CancelFailedWrites(edit);
  Status status = installer_.Drop(family, std::move(edit));
  // A failed drop may still be in the manifest's file, and would take later writes with it.
  if (!status.ok()) logs_.DistrustManifest();
  return status;
}

Result<bool> FamilyCommitter::Load(FamilyState& family, const std::vector<FileRef>& files) {
  TAMIS_RETURN_IF_ERROR(logs_.AwaitReplacementIfFailed());
  const CommitLock::Guard lock(commit_lock_, CommitLock::Hold::kLong);
  if (!family.live()) return Closed();
  if (family.PinView()->memstores.size() > 1 || !family.memstore().empty()) return false;

  // Sequences in the log have no gaps, so the load gets a record there.
  Edit edit;
  const Sequence sequence = edit.durable = timeline_.last_sequence() + 1;
  // An earlier range delete with an open end would cover the load, if it were ever replayed.
  edit.flushed[family.id()] = sequence;
  std::string record;
  AppendOperation(record, {.kind = Operation::Kind::kLoad, .key = {}, .family = family.id()});
  TAMIS_RETURN_IF_ERROR(logs_.Append(sequence, record));
  TAMIS_RETURN_IF_ERROR(logs_.Sync(sequence));

  FamilyUpdate update{family};
  const uint64_t run = store_.NewFileNumber();
  for (const FileRef& file : files) {
    file.table->SetLoadSequence(sequence);
    update.change.placed.push_back({run, file});
  }
  // The run is installed before it is visible. This snapshot, which does not own the timeline,
  // keeps a merge from assuming meanwhile that every reader sees the run.
  const SnapshotPin before({std::shared_ptr<Timeline>(), &timeline_});
  const Status status = installer_.Install(update, std::move(edit));
  // A reader whose view lacks the run must not find later writes in that view's memstore.
  family.RenewMemstore(catalog_.families()->size(), sequence);
  timeline_.Publish(sequence);
  if (!status.ok()) {
    logs_.DistrustManifest();
    return status;
  }
  const uint64_t rows = TotalOf(files, &TableProperties::rows);
  family.counters().Local().Add(Metric::kKeysWritten, rows);
  family.traffic().AddWrites(rows);
  return true;
}

}  // namespace tamis::internal
