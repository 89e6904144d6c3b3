#include "db/admin/repair/sequence_merge.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "db/tree/run_cursor.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// Gives, of each key, the row with the highest sequence. It goes forward from the start only, and
// reads a table only while it is inside its keys.
class NewestCursor final : public Cursor {
 public:
  // `files` are sorted by their first keys.
  NewestCursor(std::span<const FileRef> files, const std::function<void(uint64_t)>& on_bytes)
      : waiting_(files), on_bytes_(on_bytes) {}

  const Row* Seek(std::string_view /*key*/) override { return Land(); }
  const Row* Next() override {
    key_ = row_.key;
    while (!heap_.empty() && heap_.front().row->key == key_) {
      std::ranges::pop_heap(heap_, Later);
      heap_.back().row = heap_.back().cursor->Next();
      Requeue();
    }
    return Land();
  }
  const Row* SeekBefore(std::optional<std::string_view> /*key*/) override { return nullptr; }
  const Row* Prev() override { return nullptr; }
  Status status() const override { return status_; }

 private:
  struct Source {
    const FileRef* file;
    std::unique_ptr<Cursor> cursor;
    const Row* row = nullptr;
  };

  static bool Later(const Source& a, const Source& b) {
    return std::tie(a.row->key, b.row->sequence, b.file->number) >
           std::tie(b.row->key, a.row->sequence, a.file->number);
  }

  // Puts the last source, which has just moved, back in its place.
  void Requeue() {
    if (heap_.back().row != nullptr) {
      std::ranges::push_heap(heap_, Later);
      return;
    }
    if (status_.ok()) status_ = heap_.back().cursor->status();
    on_bytes_(heap_.back().file->table->size());
    heap_.pop_back();
  }

  const Row* Land() {
    while (!waiting_.empty() &&
           (heap_.empty() || waiting_.front().smallest() <= heap_.front().row->key)) {
      heap_.push_back(
          {waiting_.data(), NewRunCursor(waiting_.first(1), kAllVersions,
                                         {reads_, /*fill_cache=*/false, /*sequential=*/true})});
      heap_.back().row = heap_.back().cursor->Seek({});
      Requeue();
      waiting_ = waiting_.subspan(1);
    }
    if (heap_.empty() || !status_.ok()) return nullptr;
    row_ = *heap_.front().row;
    row_.older = false;
    return &row_;
  }

  std::span<const FileRef> waiting_;
  const std::function<void(uint64_t)>& on_bytes_;
  PerThread<Counters> reads_;
  std::vector<Source> heap_;
  Row row_;
  std::string key_;
  Status status_;
};

// Rows keep their sequences, so what an interrupted repair leaves is only a copy to the next.
Result<std::vector<FileRef>> MergeCluster(const RunWriter& writer, OutputSpec spec,
                                          std::span<const FileRef> files,
                                          const std::function<void(uint64_t)>& on_bytes) {
  for (const FileRef& file : files) {
    std::ranges::copy(file.table->range_deletes().Within(file.smallest()),
                      std::back_inserter(spec.range_deletes));
  }
  Merger rows;
  rows.Add(std::make_unique<NewestCursor>(files, on_bytes));
  rows.Seek({});
  return writer.Write(spec, rows);
}

}  // namespace

Result<std::vector<FileRef>> MergeBySequence(const RunWriter& writer, uint32_t family_id,
                                             const FamilyRecord& family, std::vector<FileRef> files,
                                             const std::function<void(uint64_t)>& on_bytes) {
  std::ranges::sort(files, {}, &FileRef::smallest);
  const OutputSpec spec{family_id, family, PlanFilter(family.options, 1, {}, /*from_flush=*/false)};
  std::vector<FileRef> run;
  for (auto first = files.begin(); first != files.end();) {
    auto end = first + 1;
    for (std::string_view limit = first->limit(); end != files.end() && end->smallest() < limit;)
      limit = std::max(limit, (end++)->limit());
    // A table with a floor is rewritten, because the table that records that floor may be removed.
    if (end == first + 1 && first->floor.empty()) {
      run.push_back(*first);
      on_bytes(first->table->size());
    } else {
      TAMIS_ASSIGN_OR_RETURN(const std::vector<FileRef> merged,
                             MergeCluster(writer, spec, {first, end}, on_bytes));
      run.insert(run.end(), merged.begin(), merged.end());
    }
    first = end;
  }
  return run;
}

}  // namespace tamis::internal
