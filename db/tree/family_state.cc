#include "db/tree/family_state.h"

#include <algorithm>
#include <utility>

#include "util/error.h"

namespace tamis::internal {

FamilyState::FamilyState(Context& context, uint32_t id, FamilyRecord record, Runs runs,
                         size_t family_count)
    : context_(context), id_(id), name_(std::move(record.name)), options_(record.options) {
  auto view = std::make_shared<View>();
  view->memstores.push_back(WriteTo(NewMemstore(family_count, 0)));
  view->runs = std::move(runs);
  const MutexLock lock(mutex_);
  Publish(std::move(view));
}

FamilyOptions FamilyState::options() const {
  const MutexLock lock(mutex_);
  return options_;
}

void FamilyState::SetOptions(const FamilyOptions& options) {
  const MutexLock lock(mutex_);
  options_ = options;
}

std::shared_ptr<const View> FamilyState::PinView() const {
  const Epochs::Guard guard(context_.epochs);
  const View* current = view();
  return current != nullptr ? current->shared_from_this() : nullptr;
}

Status FamilyState::DetachedError() const {
  if (!torn_) return Closed();
  return Error(StatusCode::kClosed,
               "this process came from a fork in the middle of another thread's write, "
               "so it cannot read the database that it inherited; open that read-only");
}

void FamilyState::Update(const std::function<void(View&)>& change) {
  const MutexLock lock(mutex_);
  if (owner_ == nullptr) return;
  auto next = std::make_shared<View>(*owner_);
  change(*next);
  Publish(std::move(next));
}

// Many families split the budget, and flush before they are full. Filters sized for memstore_size
// would then take much of it, so one is sized by the family's share and by its last memstore.
std::shared_ptr<Memstore> FamilyState::NewMemstore(size_t family_count, size_t last_bytes) const {
  const size_t share = context_.budget.limit() / 2 / family_count;
  const size_t expected = std::min(options().memstore_size, std::max(share, 2 * last_bytes));
  return std::make_shared<Memstore>(context_.budget, expected);
}

std::shared_ptr<Memstore> FamilyState::WriteTo(std::shared_ptr<Memstore> memstore) {
  memstore_ = memstore.get();
  review_at = 0;
  wants_seal = false;
  return memstore;
}

void FamilyState::SealMemstore(size_t family_count) {
  const std::shared_ptr<Memstore> next = WriteTo(NewMemstore(family_count, memstore_->bytes()));
  Update([&](View& view) { view.memstores.insert(view.memstores.begin(), next); });
}

void FamilyState::ReplaceMemstore(std::shared_ptr<Memstore> memstore) {
  memstore = WriteTo(std::move(memstore));
  Update([&](View& view) { view.memstores = {memstore}; });
}

void FamilyState::Detach() {
  const MutexLock lock(mutex_);
  memstore_ = nullptr;
  Publish(nullptr);
}

void FamilyState::Publish(std::shared_ptr<const View> view) {
  view_.store(view.get());
  if (owner_ != nullptr) context_.epochs.Retire(std::move(owner_));
  owner_ = std::move(view);
}

}  // namespace tamis::internal
