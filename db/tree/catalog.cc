#include "db/tree/catalog.h"

#include <algorithm>
#include <utility>

#include "util/error.h"

namespace tamis::internal {

TableRecord RecordOf(uint32_t family, uint64_t run, const FileRef& file) {
  constexpr size_t kLongestBound = 64;
  std::string end = file.table->end_key();
  if (end.size() > kLongestBound)
    end = KeyRange::Prefix(std::string_view(end).substr(0, kLongestBound)).end_key().value_or("");
  return {family,
          run,
          file.table->size(),
          file.table->file_id(),
          file.floor,
          file.table->load_sequence(),
          file.table->begin_key().substr(0, kLongestBound),
          std::move(end)};
}

Catalog::Catalog(Context& context, Manifest& manifest, Janitor& janitor, const Edit& state,
                 std::map<uint32_t, Runs> runs)
    : context_(context),
      manifest_(manifest),
      janitor_(janitor),
      next_family_id_(state.next_family_id) {
  Families families;
  for (const auto& [id, record] : state.families) {
    families.push_back(std::make_shared<FamilyState>(context, id, record, std::move(runs[id]),
                                                     state.families.size()));
  }
  families_ = std::make_shared<Families>(std::move(families));
}

std::shared_ptr<const Catalog::Families> Catalog::families() const {
  const MutexLock lock(list_mutex_);
  return families_;
}

void Catalog::SetFamilies(Families families) {
  const MutexLock lock(list_mutex_);
  families_ = std::make_shared<Families>(std::move(families));
}

std::shared_ptr<FamilyState> Catalog::Find(std::string_view name) const {
  const std::shared_ptr<const Families> all = families();
  const auto found = std::ranges::find(*all, name, &FamilyState::name);
  return found != all->end() ? *found : nullptr;
}

Result<std::shared_ptr<FamilyState>> Catalog::OpenFamily(
    std::string_view name, const std::optional<FamilyOptions>& options) {
  const MutexLock lock(change_mutex_);
  if (closed_) return Closed();
  std::shared_ptr<FamilyState> family = Find(name);
  if (family != nullptr && (!options || *options == family->options())) return family;

  if (family == nullptr && next_family_id_ == UINT32_MAX)
    return InvalidArgument("a database can create ", UINT32_MAX,
                           " families in its life, and no more");
  // An id is spent even if the commit fails, since the edit may have landed.
  const uint32_t id = family != nullptr ? family->id() : next_family_id_++;
  const FamilyRecord record{std::string(name), options.value_or(FamilyOptions{})};
  Edit edit;
  edit.next_family_id = next_family_id_;
  edit.families[id] = record;
  TAMIS_RETURN_IF_ERROR(manifest_.Commit(std::move(edit)));

  if (family != nullptr) {
    family->SetOptions(record.options);
    context_.compaction.Wake();
    context_.executor->Notify();  // a stall may have ended with auto_compaction
    return family;
  }
  Families all = *families();
  family =
      all.emplace_back(std::make_shared<FamilyState>(context_, id, record, Runs{}, all.size() + 1));
  SetFamilies(std::move(all));
  return family;
}

Status Catalog::Commit(std::span<const FamilyUpdate> updates, Edit edit) {
  for (const FamilyUpdate& update : updates) {
    for (const auto& [run, file] : update.change.placed)
      edit.tables[file.number] = RecordOf(update.family.id(), run, file);
    for (const FileRef& file : update.change.removed) edit.removed_files.insert(file.number);
  }

  const MutexLock lock(change_mutex_);
  const bool live =
      std::ranges::all_of(updates, [](const FamilyUpdate& update) { return update.family.live(); });
  const Status status = live ? manifest_.Commit(std::move(edit)) : Closed();
  for (const FamilyUpdate& update : updates) {
    if (status.ok()) {
      // Runs change only under change_mutex_, so these are still the present ones.
      Runs runs = ApplyChange(update.family.PinView()->runs, update.change);
      update.family.Update([&](View& view) {
        view.runs = std::move(runs);
        view.memstores.resize(view.memstores.size() - update.flushed);
      });
    }
    for (const FileRef& file : status.ok() ? update.change.removed : update.written)
      janitor_.DiscardTable(file);
  }
  return status;
}

Status Catalog::Drop(FamilyState& family, Edit edit) {
  const MutexLock lock(change_mutex_);
  const std::shared_ptr<const View> view = family.PinView();
  if (view == nullptr) return Closed();
  edit.durable = context_.last_sequence;
  edit.dropped_families.insert(family.id());
  TAMIS_RETURN_IF_ERROR(manifest_.Commit(std::move(edit)));

  family.Detach();
  Families all = *families();
  std::erase_if(all, [&](const auto& other) { return other.get() == &family; });
  SetFamilies(std::move(all));
  for (const std::shared_ptr<const Run>& run : view->runs) {
    for (const FileRef& file : run->files()) janitor_.DiscardTable(file);
  }
  const MutexLock list_lock(list_mutex_);
  dropped_counts_ += Sum(family.counters());
  return {};
}

void Catalog::DetachAll() {
  const MutexLock lock(change_mutex_);
  closed_ = true;
  const std::shared_ptr<const Families> all = families();
  for (const std::shared_ptr<FamilyState>& family : *all) family->Detach();
}

Moment Catalog::Capture() {
  const MutexLock lock(change_mutex_);
  Moment moment{context_.last_sequence, next_family_id_, {}};
  const std::shared_ptr<const Families> all = families();
  for (const std::shared_ptr<FamilyState>& family : *all)
    moment.families.emplace_back(family, family->PinView());
  return moment;
}

Statistics Catalog::DroppedCounts() const {
  const MutexLock lock(list_mutex_);
  return dropped_counts_;
}

}  // namespace tamis::internal
