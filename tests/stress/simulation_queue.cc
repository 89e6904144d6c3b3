// The action that drains a queue while a snapshot keeps its deleted rows. Scans then find long
// stretches without a live key, which the engine remembers as gaps for later scans to skip.

#include <algorithm>
#include <string_view>
#include <utility>

#include "tests/stress/simulation.h"
#include "util/error.h"

namespace tamis::test {
namespace {

constexpr std::string_view kQueuePrefix = "queue";

std::string QueueKey(uint64_t number) { return std::string(kQueuePrefix) + Key(number); }

}  // namespace

// The queue keeps its place from one step to the next, so that gaps meet every other action.
void Simulation::DrainQueue() {
  if (!world_.promises.live().contains(queue_family_)) queue_family_ = NextFamilyName();
  const bool from_front = !random_.OneIn(3);
  const bool refills = random_.OneIn(2);
  ExtendQueue(40 + random_.Below(random_.OneIn(4) ? 300 : 60));
  if (snapshots_.empty()) TakeOrReleaseSnapshot();
  for (uint64_t rounds = is_short() ? 1 : 3 + random_.Below(6); rounds > 0; --rounds) {
    TakeFromQueue(from_front);
    if (refills && random_.OneIn(2)) ExtendQueue(1 + random_.Below(30));
    for (uint64_t left = 1 + random_.Below(4); left > 0; --left) {
      ReadQueue(random_.OneIn(5) ? !from_front : from_front);
      if (!random_.OneIn(3)) continue;
      (this->*random_.OneOf({&Simulation::PutBackInQueue, &Simulation::PutBackInQueue,
                             &Simulation::PutBackInQueue, &Simulation::PassTime,
                             &Simulation::PassTime, &Simulation::TakeOrReleaseSnapshot,
                             &Simulation::BeginTransaction, &Simulation::EndTransaction,
                             &Simulation::RunBackgroundWork, &Simulation::FlushOrCompactQueue}))();
    }
  }
}

void Simulation::ExtendQueue(uint64_t count) {
  const std::optional<Moment> ttl =
      random_.OneIn(4) ? std::optional(Moment(random_.OneOf({1, 10, 100}))) : std::nullopt;
  std::vector<PlannedWrite> writes;
  for (; count > 0; --count) {
    writes.push_back(
        {queue_family_,
         PlannedWrite::Put{QueueKey(queue_end_++), std::to_string(step_), ttl ? ttl : NextTtl()}});
  }
  WritePlanned(writes);
}

// Rows that only a transaction has deleted must not become a gap for others.
void Simulation::TakeFromQueue(bool from_front) {
  std::vector<PlannedWrite> writes;
  for (const auto& row : RowsAt(world_.promises.live().at(queue_family_).rows,
                                KeyRange::Prefix(kQueuePrefix), world_.now()))
    writes.push_back({queue_family_, PlannedWrite::Delete{row.first}});
  if (!from_front) std::ranges::reverse(writes);
  writes.resize(std::min<size_t>(writes.size(), random_.OneOf<size_t>({1, 8, 35, 35, 70})));
  if (transactions_.empty() || !random_.OneIn(5)) return WritePlanned(writes);
  HeldTransaction& held = *random_.Position(transactions_);
  for (PlannedWrite& write : writes) WriteIn(held, std::move(write));
}

void Simulation::PutBackInQueue() {
  const std::string key = QueueKey(random_.Below(queue_end_));
  WritePlanned({{queue_family_, PlannedWrite::Put{key, inputs_.NextValue(), NextTtl()}}});
}

// With no snapshot left a merge may set sequences to zero. Rows that were put into a gap must not
// then pass for older than it.
void Simulation::FlushOrCompactQueue() {
  const Family family = FamilyNamed(queue_family_);
  const bool compacts = random_.OneIn(2);
  if (compacts && random_.OneIn(2)) snapshots_.clear();
  if (Call([&] { return compacts ? family.Compact() : family.Flush(); }))
    world_.promises.Flushed(queue_family_);
}

// It reads in the present, at a snapshot or in a transaction.
void Simulation::ReadQueue(bool from_front) {
  const std::string middle = QueueKey(random_.Below(queue_end_));
  const KeyRange range =
      random_.OneOf({KeyRange::Prefix(kQueuePrefix), KeyRange::Prefix(kQueuePrefix), KeyRange(),
                     KeyRange::From(middle), KeyRange::Between(kQueuePrefix, middle)});
  Move move = from_front ? Move::kFirst : Move::kLast;
  if (!transactions_.empty() && random_.OneIn(3))
    return ScanIn(*random_.Position(transactions_), queue_family_, range, move);

  HeldSnapshot* const snapshot =
      snapshots_.empty() || !random_.OneIn(4) ? nullptr : &*random_.Position(snapshots_);
  const TimedRows& rows = snapshot != nullptr ? snapshot->contents[queue_family_].rows
                                              : world_.promises.live().at(queue_family_).rows;
  const ReadOptions options{.snapshot = snapshot != nullptr ? &snapshot->handle : nullptr};
  Call([&] {
    ModelCursor cursor(FamilyNamed(queue_family_).NewIterator(range, options),
                       RowsAt(rows, range, world_.now()));
    for (auto left = random_.OneOf<uint64_t>({1, 1, 4, 60}); left > 0; --left) {
      cursor.Apply(move, middle);
      TAMIS_RETURN_IF_ERROR(cursor.status());
      Require(cursor.Agrees());
      move = from_front ? Move::kNext : Move::kPrev;
      if (random_.OneIn(12))
        move = random_.OneOf({Move::kNext, Move::kPrev, Move::kSeek, Move::kSeekForPrev});
    }
    return Status();
  });
}

}  // namespace tamis::test
