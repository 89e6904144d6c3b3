#include "db/admin/verify/log_salvage.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "db/log/log_file.h"
#include "db/store/record_file.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

bool IsWellFormed(const Record& record) {
  Decoder in(record.payload);
  uint64_t count = 0;
  do {
    if (DecodeOperation(in).family == UINT32_MAX) return false;
    ++count;
  } while (!in.done());
  return in.ok() && record.number <= kMaxSequence - count;
}

class LogSalvage {
 public:
  LogSalvage(FolderStore& store, const Edit& state, const ReplayOperation& apply,
             Problems& problems)
      : store_(store),
        state_(state),
        apply_(apply),
        problems_(problems),
        result_{state.log_base, {}},
        synced_(state.durable) {}

  Result<SalvagedLogs> Run() && {
    for (const auto& [number, limit] : state_.logs) {
      log_ = number;
      path_ = store_.PathOf({FileType::kLog, number});
      if (!problems_.Check(ReadLog(limit), path_)) NoteDamage();
      TAMIS_RETURN_IF_ERROR(applied_);
      if (result_.last >= limit) damaged_log_.reset();
    }
    if (result_.last < synced_) NoteGap(synced_);
    if (damaged_log_) result_.gaps.push_back({*damaged_log_, kMaxSequence});
    return std::move(result_);
  }

 private:
  Status ReadLog(Sequence limit) {
    TAMIS_ASSIGN_OR_RETURN(RecordReader reader, OpenLogToSalvage(store_, log_));
    problems_.Check(reader.header_status(), path_);
    if (end_log_ == 0) EndAt(reader);
    for (bool more = true; more && applied_.ok();) {
      TAMIS_ASSIGN_OR_RETURN(const std::optional<Record> record, reader.Next());
      if (!record) {
        const uint64_t stop = reader.offset();
        TAMIS_ASSIGN_OR_RETURN(more, reader.SkipDamage());
        if (!more && (!reader.damaged() || result_.last >= limit)) break;
        problems_.Add(path_, stop, "a record is damaged");
        NoteDamage();
      } else if (record->type == Record::Type::kMarker) {
        synced_ = std::max(synced_, std::min(record->number, limit));
      } else if (record->number <= result_.last || !IsWellFormed(*record)) {
        problems_.Add(path_, record->offset, "a write is malformed or out of order");
        NoteDamage();
      } else if (record->number <= limit) {
        if (record->number > result_.last + 1) NoteGap(record->number - 1);
        damaged_log_.reset();
        Apply(*record);
        EndAt(reader);
      }
    }
    return {};
  }

  void Apply(const Record& record) {
    result_.last = record.number - 1;
    for (Decoder in(record.payload); !in.done() && applied_.ok();) {
      const Operation operation = DecodeOperation(in);
      ++result_.last;
      if (apply_) applied_ = apply_(result_.last, operation);
    }
  }

  void EndAt(const RecordReader& reader) {
    end_log_ = log_;
    end_offset_ = reader.offset();
  }

  void NoteDamage() { damaged_log_ = damaged_log_.value_or(log_); }

  void NoteGap(Sequence through) {
    result_.gaps.push_back({damaged_log_.value_or(end_log_), through});
    if (damaged_log_ || end_log_ == 0) return;
    problems_.Add(
        store_.PathOf({FileType::kLog, end_log_}), end_offset_,
        Concat("the log is cut short: writes ", result_.last + 1, " to ", through, " are missing"));
  }

  FolderStore& store_;
  const Edit& state_;
  const ReplayOperation& apply_;
  Problems& problems_;
  SalvagedLogs result_;
  Sequence synced_;
  Status applied_;

  uint64_t log_ = 0;  // being read
  std::filesystem::path path_;
  std::optional<uint64_t> damaged_log_;  // the first since the last good write
  // The end of the last good write.
  uint64_t end_log_ = 0;
  uint64_t end_offset_ = 0;
};

// Returns the sequence of the first write that can be read, or 0 if there is none.
Result<Sequence> FirstSequence(FolderStore& store, uint64_t number) {
  TAMIS_ASSIGN_OR_RETURN(RecordReader reader, OpenLogToSalvage(store, number));
  for (bool more = true; more;) {
    TAMIS_ASSIGN_OR_RETURN(const std::optional<Record> record, reader.Next());
    if (record && record->type == Record::Type::kData)
      return std::min(record->number, kMaxSequence);
    if (record) continue;
    TAMIS_ASSIGN_OR_RETURN(more, reader.SkipDamage());
  }
  return Sequence{0};
}

}  // namespace

Result<SalvagedLogs> SalvageLogs(FolderStore& store, const Edit& state,
                                 const ReplayOperation& apply, Problems& problems) {
  return LogSalvage(store, state, apply, problems).Run();
}

void DeduceLogs(FolderStore& store, std::span<const NumberedFile> files, ManifestRemains& manifest,
                Problems& problems) {
  std::map<uint64_t, Sequence> logs;
  for (const auto& [type, number] : files) {
    if (type != FileType::kLog || manifest.WasRemoved(number)) continue;
    const auto known = manifest.state.logs.find(number);
    logs[number] = known != manifest.state.logs.end() ? known->second : kMaxSequence;
  }
  // A sequence that a later log uses again was that of a write that failed.
  std::optional<Sequence> base;
  for (auto& [number, limit] : std::views::reverse(logs)) {
    limit = std::min(limit, base.value_or(limit));
    const Result<Sequence> first = FirstSequence(store, number);
    if (first.ok() && *first > 0) base = std::min(*first - 1, limit);
    // Any damage is reported later, when the log is read.
    if (first.status().code() != StatusCode::kCorruption)
      problems.Check(first.status(), store.PathOf({FileType::kLog, number}));
  }
  manifest.state.logs = std::move(logs);
  manifest.state.log_base = base.value_or(manifest.state.durable);
}

}  // namespace tamis::internal
