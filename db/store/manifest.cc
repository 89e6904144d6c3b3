#include "db/store/manifest.h"

#include <string>
#include <utility>

#include "db/store/file_names.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

constexpr uint64_t kEditAllowance = uint64_t{16} << 10;

}  // namespace

Status MayHaveLanded(const Status& status) {
  if (status.ok() || status.code() == StatusCode::kNoSpace) return status;
  return {StatusCode::kIoError, status.message()};
}

Result<ManifestContents> ReadManifest(FileSystem& file_system,
                                      const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / kManifestName;
  TAMIS_ASSIGN_OR_RETURN(RecordReader reader, RecordReader::Open(file_system, path, ManifestId()));
  ManifestContents contents;
  uint64_t edits = 0;
  for (;;) {
    TAMIS_ASSIGN_OR_RETURN(const std::optional<Record> record, reader.Next());
    if (!record) break;
    if (record->type == Record::Type::kMarker) continue;
    if (record->number != ++edits)
      return Corruption(path, record->offset, "an edit is out of order");
    TAMIS_ASSIGN_OR_RETURN(const Edit edit, Edit::Decode(record->payload, path, record->offset));
    contents.state.Apply(edit);
    for (const auto& [number, table] : edit.tables) contents.ever_listed.insert(number);
    for (const auto& [number, limit] : edit.logs) contents.ever_listed.insert(number);
  }
  TAMIS_ASSIGN_OR_RETURN(const uint64_t synced, reader.HighestLaterMarker());
  // The first record is synced before the file gets its name.
  if (edits == 0 || synced > edits)
    return Corruption(path, reader.offset(), "a synced edit is damaged or missing");
  if (const std::optional<std::string_view> flaw = contents.state.Flaw())
    return Corruption(path, reader.offset(), *flaw);
  return contents;
}

Status Manifest::Commit(Edit edit) {
  const MutexLock lock(mutex_);
  if (closed_) return Closed();
  edit.next_file_number = context_.next_file_number;
  edit.time = context_.time.latest();
  edit.clock_lead = context_.time.lead();
  if (writer_ && writer_->size() < rewrite_at_) {
    TAMIS_RETURN_IF_ERROR(Append(*std::exchange(writer_, std::nullopt), edit));
  } else {
    Edit next = state_;
    next.Apply(edit);
    TAMIS_RETURN_IF_ERROR(Rewrite(next));
  }
  state_.Apply(edit);
  context_.time.NoteStored(edit.time, edit.clock_lead);
  return {};
}

// Puts `writer` back only if the file is still sound.
Status Manifest::Append(RecordWriter writer, const Edit& edit) {
  const std::string payload = edit.Encode();
  if (Status status = writer.Append(++records_, payload); !status.ok()) {
    // A record that was cut short never counts.
    const Result<uint64_t> size =
        context_.file_system->FileSize(context_.directory / kManifestName);
    in_doubt_ = !size.ok() || *size >= writer.SizeWith(payload);
    return MayHaveLanded(status);
  }
  in_doubt_ = true;
  TAMIS_RETURN_IF_ERROR(MayHaveLanded(writer.Sync()));
  in_doubt_ = false;
  // The edit stands whether or not its marker can be written.
  marker_synced_ = false;
  if (const Status marked = writer.AppendMarker(records_); marked.ok()) {
    writer_ = std::move(writer);
  } else {
    context_.Log(LogLevel::kWarning, marked.message());
  }
  return {};
}

Status Manifest::Rewrite(const Edit& state) {
  FileSystem& file_system = *context_.file_system;
  const std::filesystem::path temporary = context_.directory / kNewManifestName;
  writer_.reset();
  TAMIS_ASSIGN_OR_RETURN(RecordWriter writer,
                         RecordWriter::Create(file_system, temporary, ManifestId(),
                                              context_.executor->Random(), WriteMode::kPlain));
  records_ = 1;
  TAMIS_RETURN_IF_ERROR(writer.Append(records_, state.Encode()));
  TAMIS_RETURN_IF_ERROR(writer.Sync());
  in_doubt_ = true;
  TAMIS_RETURN_IF_ERROR(
      MayHaveLanded(file_system.RenameFile(temporary, context_.directory / kManifestName)));
  TAMIS_RETURN_IF_ERROR(MayHaveLanded(file_system.SyncDirectory(context_.directory)));
  in_doubt_ = false;
  rewrite_at_ = 2 * writer.size() + kEditAllowance;
  marker_synced_ = true;
  writer_ = std::move(writer);
  return {};
}

Status Manifest::Confirm() {
  const MutexLock lock(mutex_);
  return VouchAsFarAsThereIsRoom();
}

Status Manifest::VouchAsFarAsThereIsRoom() {
  Status status = Vouch();
  if (status.code() != StatusCode::kNoSpace || in_doubt_) return status;
  context_.Log(LogLevel::kWarning, status.message());
  return {};
}

// Leaves the present state on the disk, with a marker after its last edit.
Status Manifest::Vouch() {
  if (closed_) return Closed();
  if (!writer_) return Rewrite(state_);
  if (std::exchange(marker_synced_, true)) return {};
  const Status status = writer_->Sync();
  if (!status.ok()) writer_.reset();
  return status;
}

Status Manifest::Close() {
  const MutexLock lock(mutex_);
  Status status = VouchAsFarAsThereIsRoom();
  closed_ = true;
  if (writer_ && status.ok()) status = writer_->Close();
  writer_.reset();
  return status;
}

}  // namespace tamis::internal
