#include "db/store/manifest.h"

#include "util/error.h"

namespace tamis::internal {

Status Manifest::Commit(Edit edit) {
  const MutexLock lock(mutex_);
  if (writer_ == nullptr) return Closed();
  edit.next_file_number = store_.next_file_number();
  edit.time = time_.latest();
  edit.clock_lead = time_.lead();
  TAMIS_RETURN_IF_ERROR(writer_->Commit(state_, edit));
  state_.Apply(edit);
  time_.NoteStored(edit.time, edit.clock_lead);
  return {};
}

Status Manifest::Confirm() {
  const MutexLock lock(mutex_);
  return writer_ != nullptr ? writer_->Confirm(state_) : Closed();
}

Status Manifest::Close() {
  const MutexLock lock(mutex_);
  return writer_ != nullptr ? std::exchange(writer_, nullptr)->Close(state_) : Closed();
}

}  // namespace tamis::internal
