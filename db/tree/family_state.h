#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "db/engine/context.h"
#include "db/memstore/memstore.h"
#include "db/store/edit.h"
#include "db/tree/traffic.h"
#include "db/tree/view.h"
#include "util/counters.h"
#include "util/fork.h"

namespace tamis::internal {

// One column family in memory. Any thread may call. Handles keep it after it has been detached,
// when it holds no view and no longer touches the context.
class FamilyState {
 public:
  // `family_count` is how many families share the memory budget.
  FamilyState(Context& context, uint32_t id, FamilyRecord record, Runs runs, size_t family_count);

  uint32_t id() const { return id_; }
  const std::string& name() const { return name_; }
  FamilyOptions options() const TAMIS_EXCLUDES(mutex_);
  void SetOptions(const FamilyOptions& options) TAMIS_EXCLUDES(mutex_);
  PerThread<Counters>& counters() { return counters_; }
  CrawlMeter& crawl_meter() { return crawl_meter_; }

  // These give null once detached. The first needs an epoch guard, and lasts as long as that does.
  const View* view() const { return view_.load(); }
  std::shared_ptr<const View> PinView() const;
  bool live() const { return view() != nullptr; }
  // What a read answers once it is detached.
  [[gnu::cold]] Status DetachedError() const;
  // Detaches it in a child of fork(), and frees nothing. With `torn`, the fork came in the middle
  // of a write, so the memstore is not fit to be read or destroyed.
  void DetachInChild(bool torn) {
    if (torn) torn_ = true;
    view_ = nullptr;
  }

  // Publishes a copy of the view as `change` leaves it. It does nothing once detached.
  void Update(const std::function<void(View&)>& change) TAMIS_EXCLUDES(mutex_);

  // Growth of its memstores that the Throttle has yet to look at.
  std::atomic<size_t> unpaid_bytes = 0;
  // Bulk loads that need its memstores to stay empty. Whoever lowers it notifies the executor.
  std::atomic<uint32_t> pauses = 0;

  // The rest is for the holder of the commit lock.

  // The memstore that takes the writes. The family must be live.
  Memstore& memstore() const { return *memstore_; }
  // Puts an empty one in front of it.
  void SealMemstore(size_t family_count);
  // Puts another in the place of the only one, which is empty.
  void ReplaceMemstore(std::shared_ptr<Memstore> memstore);
  std::shared_ptr<Memstore> NewMemstore(size_t family_count, size_t last_bytes) const;
  void Detach() TAMIS_EXCLUDES(mutex_);

  // The writer looks at the family's memory again when the memstore has this many bytes.
  size_t review_at = 0;
  // A range delete has left so many dead rows in the memstore that the review should seal it.
  bool wants_seal = false;

 private:
  std::shared_ptr<Memstore> WriteTo(std::shared_ptr<Memstore> memstore);
  void Publish(std::shared_ptr<const View> view) TAMIS_REQUIRES(mutex_);

  Context& context_;
  const uint32_t id_;
  const std::string name_;
  std::atomic<const View*> view_ = nullptr;
  std::atomic<bool> torn_ = false;
  Memstore* memstore_ = nullptr;
  PerThread<Counters> counters_;
  CrawlMeter crawl_meter_;

  mutable ForkSafeMutex mutex_;
  FamilyOptions options_ TAMIS_GUARDED_BY(mutex_);
  std::shared_ptr<const View> owner_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
